package remote

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// maxParsedIndex limits what is left of a YAML index for the parser, which takes about twenty times that in memory.
const maxParsedIndex = 16 << 20

var errNoIndex = errors.New("index.yaml is not a chart repository's index")

// index is the part of a repository's index that fetch needs.
type index struct {
	Entries map[string][]chartVersion `json:"entries" yaml:"entries"`
	// Generated is the last key that Helm writes, so an index that has it was not cut short.
	Generated string `json:"generated" yaml:"generated"`
}

type chartVersion struct {
	Version string   `json:"version" yaml:"version"`
	URLs    []string `json:"urls"    yaml:"urls"`
}

func (x index) names() []string { return slices.Sorted(maps.Keys(x.Entries)) }

// readIndex reads an index in YAML or JSON. The result names every chart, but may lack the versions of all but one.
func readIndex(file io.Reader, chart string) (index, error) {
	var found index
	text := bufio.NewReader(file)
	if start, _ := text.Peek(64); jsonStart.Match(start) {
		if err := json.NewDecoder(text).Decode(&found); err != nil || found.Entries == nil {
			return index{}, errNoIndex
		}
		return found, nil
	}
	kept, err := withoutOtherCharts(text, chart)
	if err != nil {
		return index{}, err
	}
	if err := yaml.Unmarshal(kept, &found); err != nil || found.Entries == nil {
		return index{}, errNoIndex
	}
	return found, nil
}

var (
	jsonStart = regexp.MustCompile(`^\s*\{\s*"`)
	// chartHeading matches a chart's name that has its versions on the lines below.
	chartHeading = regexp.MustCompile(`^ +["']?([^\s"']+)["']?:\s*$`)
	anchor       = regexp.MustCompile(`[-:\[{,] *&\S`)
)

// withoutOtherCharts drops the lines below the names of the other charts, which are nearly all of a large index.
// It keeps those of a chart that defines an anchor, and whatever is not laid out as Helm writes it.
func withoutOtherCharts(text io.Reader, chart string) ([]byte, error) {
	var (
		kept []byte
		// other holds the lines of another chart, until it is known whether they define an anchor.
		other              []byte
		inEntries, inOther bool
		nameIndent         int
	)
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxParsedIndex)
	for lines.Scan() && len(kept) <= maxParsedIndex {
		line := lines.Bytes()
		content := bytes.TrimSpace(line)
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		switch {
		case len(content) == 0 || content[0] == '#':
		case indent == 0:
			inEntries, inOther = string(bytes.TrimPrefix(content, []byte("\ufeff"))) == "entries:", false
		case inEntries && (nameIndent == 0 || indent == nameIndent && content[0] != '-'):
			name := chartHeading.FindSubmatch(line)
			nameIndent, inOther, other = indent, name != nil && string(name[1]) != chart, other[:0]
			kept = append(append(kept, line...), '\n')
			continue
		case inOther && bytes.ContainsRune(line, '&') && anchor.Match(line):
			kept, inOther = append(kept, other...), false
		}
		if inOther {
			other = append(append(other, line...), '\n')
		} else {
			kept = append(append(kept, line...), '\n')
		}
	}
	if lines.Err() != nil || len(kept) > maxParsedIndex {
		return nil, fmt.Errorf("the chart's part of the index: %w", sizeError(maxParsedIndex))
	}
	return kept, nil
}
