package outcome

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/gitopsvet/gitopsvet/conformance/scenario"
)

// Record is what the controllers did with the change that one seed draws. A file holds one to a line, as JSON.
type Record struct {
	Controller scenario.Controller `json:"controller"`
	Seed       int                 `json:"seed"`
	// Digest is that of the drawn scenario. It shows whether the generator still draws what was replayed.
	Digest string `json:"digest"`
	// Versions names the programs that ran.
	Versions string `json:"versions"`
	Trials   Trials `json:"trials"`
}

// Trial is an outcome, with each order that led to it.
type Trial struct {
	Orders []Order `json:"orders"`
	Outcome
}

// Trials are the different outcomes of one change.
type Trials []Trial

// With returns the trials with one more outcome.
func (t Trials) With(order Order, o Outcome) Trials {
	for i := range t {
		if reflect.DeepEqual(t[i].Outcome, o) {
			t[i].Orders = append(t[i].Orders, order)
			return t
		}
	}
	return append(t, Trial{[]Order{order}, o})
}

// ReadRecords reads a file of records.
func ReadRecords(file string) ([]Record, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var records []Record
	for line := range bytes.Lines(text) {
		var record Record
		if err := json.Unmarshal(line, &record); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, len(records)+1, err)
		}
		records = append(records, record)
	}
	return records, nil
}

// WriteRecords replaces a file with some records, sorted by seed. A reader never sees half of a file.
func WriteRecords(file string, records []Record) error {
	bySeed := func(a, b Record) int {
		return cmp.Or(cmp.Compare(a.Controller, b.Controller), cmp.Compare(a.Seed, b.Seed))
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, record := range slices.SortedFunc(slices.Values(records), bySeed) {
		if err := encoder.Encode(record); err != nil {
			return err
		}
	}
	if err := os.WriteFile(file+".new", text.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}
