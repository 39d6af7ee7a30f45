package sops

import "testing"

func TestTheFirstRuleThatMatchesCounts(t *testing.T) {
	t.Parallel()
	config := Config{[]Rule{{PathRegex: "("}, {PathRegex: `^talos/`}, {PathRegex: `\.sops\.yaml$`, EncryptedRegex: "^data$"}}}
	for name, want := range map[string]string{"talos/a.sops.yaml": `^talos/`, "apps/a.sops.yaml": `\.sops\.yaml$`, "apps/a.yaml": ""} {
		if rule, _ := config.RuleFor(name); rule.PathRegex != want {
			t.Errorf("%s: got %q, want %q", name, rule.PathRegex, want)
		}
	}
}

func TestEncrypts(t *testing.T) {
	t.Parallel()
	for rule, want := range map[Rule]bool{
		{}: true, {EncryptedRegex: "^data$"}: true, {EncryptedRegex: "^spec$"}: false, {EncryptedSuffix: "word"}: true,
		{UnencryptedRegex: "^pass"}: false, {UnencryptedSuffix: "word"}: false, {EncryptedComment: "enc"}: false,
	} {
		if got := rule.Encrypts([]string{"data", "password"}); got != want {
			t.Errorf("%+v: got %t", rule, got)
		}
	}
}
