package memo

import "github.com/gitopsvet/gitopsvet/repograph"

// UnusedValue is a repograph.UnusedValue in the form in which builds share it.
type UnusedValue struct {
	Key, Value, Meant repograph.Path
	Chart             string
	// Field is where the key is written: in a File, in a ConfigMap beside the owner, or else in the owner's manifest.
	Field           repograph.Path
	File, ConfigMap string
}

// Of returns the value as one of an owner. For a value in a ConfigMap, the caller must then put that object in At.
func (v UnusedValue) Of(owner *repograph.Owner) repograph.UnusedValue {
	at := owner.Object.At(v.Field)
	if v.File != "" {
		at = repograph.Ref{Revision: at.Revision, Path: v.File, Field: v.Field}
	}
	return repograph.UnusedValue{Owner: owner, Key: v.Key, Value: v.Value, Meant: v.Meant, Chart: v.Chart, At: at}
}
