package tree

import "regexp"

var (
	userInfo   = regexp.MustCompile(`(?i)(https?://)[^/@\s]*@`)
	queryToken = regexp.MustCompile(`(?i)([?&][\w.-]*(?:token|key|secret|password|sig|signature)=)[^&\s]*`)
)

// WithoutCredentials takes the user, the password and any token out of the web addresses in a text.
func WithoutCredentials(text string) string {
	return queryToken.ReplaceAllString(userInfo.ReplaceAllString(text, "$1"), "$1")
}
