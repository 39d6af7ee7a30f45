package schema

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/unknown"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// rules checks what no schema says: the API server's own rules for each kind.
type rules struct {
	*checker
	manifest *repograph.Manifest
}

// decode fills a Go type from a value that walk has cleaned.
func decode[T any](value any) *T {
	var typed T
	data, _ := json.Marshal(value) // it came from JSON
	_ = json.Unmarshal(data, &typed)
	return &typed
}

// textRule is one of Kubernetes' checks of a name, with our words for what it asks.
type textRule struct {
	check func(string) []string
	wants string
}

var (
	subdomain  = textRule{validation.IsDNS1123Subdomain, "at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end"}
	dnsLabel   = textRule{validation.IsDNS1123Label, "at most 63 lower-case letters, digits and '-', with a letter or digit at each end"}
	segment    = textRule{content.IsPathSegmentName, "a name with no '/' or '%'"}
	labelKey   = textRule{content.IsLabelKey, "at most 63 letters, digits, '-', '_' and '.', after an optional domain and '/'"}
	labelValue = textRule{content.IsLabelValue, "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"}
	portName   = textRule{validation.IsValidPortName, "at most 15 lower-case letters, digits and '-', with at least one letter"}
	dataKey    = textRule{validation.IsConfigMapKey, "letters, digits, '-', '_' and '.'"}
)

// text reports a value that breaks a rule. An empty one passes.
func (r *rules) text(field repograph.Path, value string, rule textRule) {
	if value != "" && !unknown.Has(value) && len(rule.check(value)) > 0 {
		r.add(Problem{Field: field, Text: value, Message: "can't be " + quote(value) + ": it takes " + rule.wants})
	}
}

func quote(name string) string {
	quoted, _ := json.Marshal(name) // a string always encodes
	return string(quoted)
}

// required reports an empty value, or one that breaks a rule.
func (r *rules) required(field repograph.Path, value string, rule ...textRule) {
	if value == "" {
		r.missing(field)
	} else if len(rule) > 0 {
		r.text(field, value, rule[0])
	}
}

// maxNameLength is for the kinds whose names become a part of a label or of another name.
var maxNameLength = map[repograph.GroupKind]int{{Group: "batch", Kind: "CronJob"}: 52, repograph.Job: 63}

func (r *rules) nameRule(kind repograph.GroupKind) textRule {
	switch {
	case kind == repograph.Namespace, kind.Group == "" && kind.Kind == "Service", kind.Group == "apps" && kind.Kind == "StatefulSet":
		return dnsLabel
	// An aggregated API, as OpenShift and Calico have, makes its own rules.
	case kind.Group == "rbac.authorization.k8s.io", r.source == BuiltIn && !slices.Contains(strictlyNamedGroups, kind.Group), kind.Kind == "Event",
		r.source == None && (strings.HasSuffix(kind.Group, "openshift.io") || kind.Group == "projectcalico.org" || strings.HasSuffix(kind.Group, "k8s.io")):
		return segment
	}
	return subdomain
}

var strictlyNamedGroups = []string{"", "apps", "batch", "autoscaling", "networking.k8s.io", "storage.k8s.io", "scheduling.k8s.io", "admissionregistration.k8s.io"}

func (r *rules) checkMetadata(value any) {
	meta, kind := decode[metav1.ObjectMeta](value), manifest.GroupKind(r.manifest)
	name := meta.Name
	if name == "" && meta.GenerateName != "" || r.manifest.NameVaries && name == meta.GenerateName && name != "" {
		name = meta.GenerateName[:min(len(meta.GenerateName), 47)] + "abcde"
	}
	switch limit := maxNameLength[kind]; {
	case name == "" && r.manifest.Name == "":
		r.add(Problem{Field: "metadata.name", Message: "is required"})
	case limit > 0 && len(name) > limit:
		r.badValue("metadata.name", name, "has %d characters, and a %s may have %d", len(name), kind.Kind, limit)
	case kind.Kind != "IPAddress":
		r.text("metadata.name", name, r.nameRule(kind))
	}
	r.text("metadata.namespace", meta.Namespace, dnsLabel)
	r.labelsAndAnnotations("metadata", meta)
}

func (r *rules) labelsAndAnnotations(field repograph.Path, meta *metav1.ObjectMeta) {
	r.labels(field+".labels", meta.Labels)
	for _, key := range slices.Sorted(maps.Keys(meta.Annotations)) {
		r.text(field.Key("annotations", key), strings.ToLower(key), labelKey)
	}
	if apivalidation.ValidateAnnotationsSize(meta.Annotations) != nil {
		r.badValue(field+".annotations", nil, "may take at most 256 KiB")
	}
}

func (r *rules) labels(field repograph.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		r.text(field.Key(key), key, labelKey)
		r.text(field.Key(key), labels[key], labelValue)
	}
}

func (r *rules) selector(field repograph.Path, selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	r.labels(field+".matchLabels", selector.MatchLabels)
	for at, expression := range each(field+".matchExpressions", selector.MatchExpressions) {
		r.required(at+".key", expression.Key, labelKey)
		r.requirement(at, string(expression.Operator), expression.Values, "In", "NotIn", "Exists", "DoesNotExist")
	}
}

func (r *rules) requirement(field repograph.Path, operator string, values []string, operators ...string) {
	r.oneOf(field+".operator", operator, operators...)
	switch {
	case strings.HasSuffix(operator, "In") && len(values) == 0:
		r.missing(field + ".values")
	case strings.Contains(operator, "Exist") && len(values) > 0:
		r.badValue(field+".values", nil, "must be empty with the operator %s", operator)
	}
}
