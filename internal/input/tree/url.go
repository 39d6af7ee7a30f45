package tree

import "regexp"

var userInfo = regexp.MustCompile(`(?i)(https?://)[^/@\s]*@`)

// WithoutCredentials takes the user and password out of the web addresses in a text.
func WithoutCredentials(text string) string { return userInfo.ReplaceAllString(text, "$1") }
