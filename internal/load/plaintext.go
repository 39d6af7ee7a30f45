package load

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/input/source"
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/internal/render/manifest"
	"github.com/gitopsvet/gitopsvet/internal/render/sops"
	"github.com/gitopsvet/gitopsvet/internal/secret"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// findPlainSecrets finds, in the changed files, the Secrets that are in the clear where SOPS was meant.
// A value leaks by being committed, so it does not matter whether anything applies the file.
func (l *Loader) findPlainSecrets(change *repograph.Change, base, head *controller.Revision) {
	var before, after []secret.Written
	for _, file := range change.Files {
		before = append(before, base.Index().SecretsOf(file.Path)...)
		after = append(after, head.Index().SecretsOf(file.Path)...)
	}
	if l.All {
		after = head.Index().Secrets()
	}
	change.Base.Review.PlainSecrets = plainSecrets(change.Base, base, before, nil)
	change.Head.Review.PlainSecrets = plainSecrets(change.Head, head, after, before)
}

func plainSecrets(g *repograph.Graph, rev *controller.Revision, secrets, earlier []secret.Written) (found []repograph.PlainSecret) {
	for _, written := range secrets {
		if written.IsRough || rev.Excluded(written.Path) {
			continue
		}
		demand, isDemanded := encryptionOf(rev, written, earlier)
		if !isDemanded {
			continue
		}
		plain := repograph.PlainSecret{Path: written.Path, Name: written.Name, Config: demand.config, Object: objectOf(g, written)}
		if plain.Object == nil && slices.ContainsFunc(written.Values, hasVariable) {
			demand.from = mask.Credential // a template, which a script fills in and then encrypts
		}
		for _, value := range written.Values {
			if !isEncrypted(value) && demand.rule.Encrypts(value.Keys) && mask.SensitivityOf(value.Key(), value.Plain()) >= demand.from {
				plain.Keys, plain.Line = append(plain.Keys, value.Key()), cmp.Or(plain.Line, value.Line)
			}
		}
		if len(plain.Keys) > 0 && (plain.Object != nil || !rev.Skips(written.Path)) {
			found = append(found, plain)
		}
	}
	return found
}

// encryption is the evidence that a Secret is meant to be encrypted.
type encryption struct {
	rule sops.Rule
	// from is the lowest sensitivity that it is evidence for.
	from mask.Sensitivity
	// config is the file that has the rule. It is empty where the Secret is or was encrypted.
	config string
}

func encryptionOf(rev *controller.Revision, written secret.Written, earlier []secret.Written) (_ encryption, found bool) {
	if slices.ContainsFunc(written.Values, isEncrypted) {
		return ownEncryption(rev.Index(), written.Path) // somebody may have added a value by hand
	}
	for _, old := range earlier {
		isSame := old.Name == written.Name && (old.Path == written.Path || old.Name != "" && old.Namespace == written.Namespace)
		if isSame && slices.ContainsFunc(old.Values, isEncrypted) {
			return encryption{from: mask.Private}, true
		}
	}
	for dir := path.Dir(written.Path); ; dir = path.Dir(dir) {
		name := path.Join(dir, sops.ConfigName)
		if documents := rev.Index().Content(name).Documents; len(documents) > 0 {
			config := *manifest.Decoded[sops.Config](documents[0])
			if rule, matches := config.RuleFor(strings.TrimPrefix(written.Path, dir+"/")); matches {
				return encryption{rule, sensitivityUnder(rule, dir, written.Path), name}, true
			}
		}
		if dir == "." {
			return encryption{}, false
		}
	}
}

// ownEncryption returns the rule with which a file has been encrypted.
func ownEncryption(index *source.Index, name string) (_ encryption, found bool) {
	for _, document := range index.Content(name).Documents {
		if document.Encrypted {
			return encryption{rule: manifest.Decoded[struct{ Sops sops.Rule }](document).Sops, from: mask.Private}, true
		}
	}
	return encryption{}, false
}

// sensitivityUnder tells a rule that picks out the files of Secrets from one that matches any manifest.
// The second only says how to encrypt, so it speaks for nothing but plain credentials.
func sensitivityUnder(rule sops.Rule, dir, name string) mask.Sensitivity {
	neighbour := strings.TrimPrefix(path.Join(path.Dir(name), "any"+path.Ext(name)), dir+"/")
	if _, isWide := (sops.Config{CreationRules: []sops.Rule{rule}}).RuleFor(neighbour); isWide && !strings.Contains(strings.ToLower(rule.PathRegex), "secret") {
		return mask.Credential
	}
	return mask.Private
}

// isEncrypted also counts a value that is a whole encrypted file.
func isEncrypted(value secret.Value) bool {
	return strings.Contains(value.Text, "ENC[AES256_GCM,")
}

func hasVariable(value secret.Value) bool { return variable.MatchString(value.Plain()) }

var variable = regexp.MustCompile(`\$\{\w+\}|\{\{.*\}\}`)

// objectOf returns the Secret that an owner makes from a written one, or nil.
func objectOf(g *repograph.Graph, written secret.Written) *repograph.Object {
	for _, owner := range g.Owners {
		if !slices.Contains(owner.Inputs, written.Path) {
			continue
		}
		for _, object := range owner.Objects {
			if object.ID.GroupKind() == repograph.Secret && written.Name != "" && object.ID.Name == written.Name {
				return object
			}
		}
	}
	return nil
}
