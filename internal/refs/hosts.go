package refs

import (
	"regexp"
	"strings"
)

const label = `[a-z0-9](?:[a-z0-9-]*[a-z0-9])?`

var (
	// dnsName captures the Service, its namespace and the port. What comes before rules out a name that a variable starts.
	dnsName = regexp.MustCompile(`(?:^|[\s"'/@=,.(\[])(` + label + `)\.(` + label + `)\.svc(?:\.cluster\.local\.?)?` +
		`(?::(\d+))?(?:$|[\s"'/:,;?)\]])`)
	// shortHost captures the same in a value that is one URL, or a host with a port.
	shortHost = regexp.MustCompile(`^(?:[a-z+]+://(?:[^@/]*@)?(` + label + `)(?:\.(` + label + `))?(?::\d+)?(?:$|[/?])` +
		`|(` + label + `)(?:\.(` + label + `))?:\d{2,5}$)`)
)

func (c *collector) hostsBelow(start field) {
	start.walk("", func(key string, value field) bool {
		c.hosts(value, false)
		return !strings.EqualFold(value.text("name"), "no_proxy") && !strings.EqualFold(key, "no_proxy")
	})
}

// hosts adds the Services that a string names.
func (c *collector) hosts(value field, mayCreate bool) {
	text, _ := value.value.(string)
	use := Use{Need: Expected, MayCreate: mayCreate, Form: DNSName}
	if !strings.Contains(text, ".svc") {
		if found := shortHost.FindStringSubmatch(text); found != nil {
			name := found[1] + found[3]
			use.Form, use.At = ShortHost, c.ref(value).Narrow(name)
			c.add(Service, found[2]+found[4], name, use)
		}
		return
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if !strings.Contains(line, ".svc") || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			continue
		}
		// A match takes the separator after it, so doubling the commas lets the next one start.
		for _, found := range dnsName.FindAllStringSubmatch(strings.ReplaceAll(line, ",", ",,"), -1) {
			use.At = c.ref(value).Narrow(found[1] + "." + found[2] + ".svc")
			use.Part, use.PartAt = found[3], use.At
			c.add(Service, found[2], found[1], use)
		}
	}
}
