package argocd

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/repograph"
)

// This file words what to merge first.

func mergeFirst(step string) string {
	return "first merge a change that only has " + step + ", and let it sync"
}

func guardFirst(guard repograph.Annotation, object *repograph.Object) string {
	return fmt.Sprintf("first merge a change that only adds `%s` to %s and to each other object to keep, and let it sync", guard, object.ID.Title())
}

func theAnnotation(a repograph.Annotation) string { return "the annotation `" + a.String() + "`" }

const preserveSetting = "`spec.syncPolicy." + preserveField + ": true`"

// withoutCascade words the change that stops an Application's cascade.
func withoutCascade(app *repograph.Owner) string {
	set := app.Parent()
	switch {
	case !isSet(set):
		return "the removal of the finalizer from " + app.ID.Title()
	case len(templateFinalizers(set.Object.Manifest)) > 0:
		return preserveSetting + " on " + set.ID.Title() + ", whose template must then list no finalizer"
	}
	return preserveSetting + " on " + set.ID.Title()
}

func (d decision) setRemedy() string {
	if _, isCascading := cascades(d.Object); isCascading && d.Object.Owns != nil {
		return mergeFirst(withoutCascade(d.Object.Owns))
	}
	return "keep the name of the ApplicationSet, or accept that the Application is created again; its objects stay either way"
}
