package remote

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxIrregularIndex limits an index that has to be parsed whole, which takes about twenty times its size in memory.
const maxIrregularIndex = 16 << 20

var (
	errNoIndex = errors.New("index.yaml is not a chart repository's index")
	// errIrregular means that an index is not laid out as Helm writes one, so it can't be read piece by piece.
	errIrregular = errors.New("the index is not laid out as Helm writes it")
)

// chartVersion is the part of an index entry that fetch needs.
type chartVersion struct {
	Version string   `json:"version" yaml:"version"`
	URLs    []string `json:"urls"    yaml:"urls"`
}

// index is what a repository's index says about one chart.
type index struct {
	chart    string
	versions []chartVersion
	// names are those of all the repository's charts.
	names []string
}

// readIndex finds a chart in an index file. It holds one entry in memory at a time, as an index can be very large.
func readIndex(name, chart string) (*index, error) {
	for _, read := range []func(*index, *os.File) error{(*index).scanJSON, (*index).scanYAML} {
		if found, err := readIndexWith(read, name, chart); err == nil {
			return found, nil
		}
	}
	return readIndexWith((*index).parseWhole, name, chart)
}

func readIndexWith(read func(*index, *os.File) error, name, chart string) (*index, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	found := &index{chart: chart}
	return found, read(found, file)
}

func (x *index) parseWhole(file *os.File) error {
	if info, err := file.Stat(); err == nil && info.Size() > maxIrregularIndex {
		return fmt.Errorf("%w, and %w", errIrregular, sizeError(maxIrregularIndex))
	}
	var whole struct {
		Entries map[string][]chartVersion `yaml:"entries"`
	}
	if err := yaml.NewDecoder(file).Decode(&whole); err != nil || whole.Entries == nil {
		return errNoIndex
	}
	for name := range whole.Entries {
		x.names = append(x.names, name)
	}
	x.versions = whole.Entries[x.chart]
	return nil
}

func (x *index) scanJSON(file *os.File) error {
	decoder := json.NewDecoder(file)
	err := eachMember(decoder, '{', func(key string) error {
		if key != "entries" {
			return decoder.Decode(new(json.RawMessage))
		}
		return eachMember(decoder, '{', func(name string) error {
			x.names = append(x.names, name)
			return eachMember(decoder, '[', func(string) error {
				var version chartVersion
				err := decoder.Decode(&version)
				if name == x.chart {
					x.versions = append(x.versions, version)
				}
				return err
			})
		})
	})
	if err == nil && len(x.names) == 0 {
		return errIrregular
	}
	return err
}

// eachMember calls read before each value of the next JSON object or array, with its key if it has one.
func eachMember(decoder *json.Decoder, opening json.Delim, read func(key string) error) error {
	if token, err := decoder.Token(); err != nil || token != opening {
		return errIrregular
	}
	for decoder.More() {
		var key string
		if opening == '{' {
			token, err := decoder.Token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
		}
		if err := read(key); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

// scanYAML splits block YAML by its indentation, and parses only the chart's own entries.
func (x *index) scanYAML(file *os.File) error {
	const maxLine = 4 << 20
	scanner := &yamlScanner{index: x}
	lines := bufio.NewScanner(io.MultiReader(file, strings.NewReader("\nend:\n"))) // the key ends the last entry
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if err := scanner.add(lines.Bytes()); err != nil {
			return err
		}
	}
	if lines.Err() != nil || len(x.names) == 0 {
		return errIrregular
	}
	return nil
}

// yamlScanner is the position in an index, which it is given line by line.
type yamlScanner struct {
	*index
	inEntries, inChart bool
	// nameIndent is the indentation of the charts' names, and entryIndent that of the dashes below one.
	nameIndent, entryIndent int
	entry                   []byte
}

func (s *yamlScanner) add(line []byte) error {
	text := bytes.TrimLeft(line, " ")
	indent := len(line) - len(text)
	text = bytes.TrimSpace(text)
	if len(text) == 0 || text[0] == '#' && (len(s.entry) == 0 || indent <= s.entryIndent) {
		return nil
	}
	isDash := text[0] == '-' && (len(text) == 1 || text[1] == ' ')
	switch {
	case indent == 0:
		s.inEntries, s.inChart = string(text) == "entries:", false
		return s.endEntry()
	case !s.inEntries:
		return nil
	case s.nameIndent == 0, indent <= s.nameIndent && !isDash:
		return s.startChart(text, indent)
	case !s.inChart:
		return nil
	case len(s.entry) == 0:
		s.entryIndent = indent
	case isDash && indent == s.entryIndent:
		if err := s.endEntry(); err != nil {
			return err
		}
	}
	s.entry = append(append(s.entry, line...), '\n')
	return nil
}

func (s *yamlScanner) startChart(text []byte, indent int) error {
	if err := s.endEntry(); err != nil {
		return err
	}
	var key map[string][]chartVersion // a list on the same line is in flow style
	if err := yaml.Unmarshal(text, &key); err != nil || len(key) != 1 || indent < s.nameIndent {
		return errIrregular
	}
	s.nameIndent = indent
	for name, versions := range key {
		s.names, s.inChart = append(s.names, name), name == s.chart
		if s.inChart {
			s.versions = append(s.versions, versions...)
		}
	}
	return nil
}

func (s *yamlScanner) endEntry() error {
	var versions []chartVersion
	if err := yaml.Unmarshal(s.entry, &versions); err != nil {
		return errIrregular // such as an alias of another entry's anchor
	}
	s.versions, s.entry = append(s.versions, versions...), s.entry[:0]
	return nil
}
