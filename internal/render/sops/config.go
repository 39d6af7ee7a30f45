package sops

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// ConfigName is the file that tells SOPS what to encrypt, in its directory and below.
const ConfigName = ".sops.yaml"

// Config is such a file.
type Config struct {
	CreationRules []Rule `json:"creation_rules"`
}

// Rule says which files it is for, and which of their values are encrypted. An encrypted document keeps
// the second part in its own sops block.
type Rule struct {
	PathRegex         string `json:"path_regex"`
	EncryptedRegex    string `json:"encrypted_regex"`
	EncryptedSuffix   string `json:"encrypted_suffix"`
	UnencryptedRegex  string `json:"unencrypted_regex"`
	UnencryptedSuffix string `json:"unencrypted_suffix"`
	// With either of these, comments choose the values.
	EncryptedComment   string `json:"encrypted_comment_regex"`
	UnencryptedComment string `json:"unencrypted_comment_regex"`
}

// RuleFor returns the first rule that matches a path, which is relative to the config.
func (c Config) RuleFor(name string) (_ Rule, found bool) {
	for _, rule := range c.CreationRules {
		if matches(rule.PathRegex)(name) {
			return rule, true
		}
	}
	return Rule{}, false
}

// Encrypts reports whether the value below some keys is surely encrypted.
func (r Rule) Encrypts(keys []string) bool {
	endsIn := func(suffix string) func(string) bool {
		return func(key string) bool { return strings.HasSuffix(key, suffix) }
	}
	switch {
	case r.EncryptedComment != "" || r.UnencryptedComment != "":
		return false
	case r.EncryptedRegex != "":
		return slices.ContainsFunc(keys, matches(r.EncryptedRegex))
	case r.EncryptedSuffix != "":
		return slices.ContainsFunc(keys, endsIn(r.EncryptedSuffix))
	case r.UnencryptedRegex != "":
		return !slices.ContainsFunc(keys, matches(r.UnencryptedRegex))
	}
	return !slices.ContainsFunc(keys, endsIn(cmp.Or(r.UnencryptedSuffix, "_unencrypted")))
}

func matches(pattern string) func(string) bool {
	compiled, err := regexp.Compile(pattern)
	return func(text string) bool { return err == nil && compiled.MatchString(text) }
}
