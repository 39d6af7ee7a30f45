package vet

import (
	"bytes"
	"context"
	"errors"
	"os"

	"github.com/gitopsvet/gitopsvet/internal/check"
	"github.com/gitopsvet/gitopsvet/internal/input/config"
	"github.com/gitopsvet/gitopsvet/internal/input/tree"
	"github.com/gitopsvet/gitopsvet/internal/mask"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// addSilenced lists what a change does to its own check. If it edits the config or anything is waived,
// it is checked once more as --policy-from base would, and the two results are compared.
func (s *Session) addSilenced(ctx context.Context, result *check.Result, change *repograph.Change) error {
	if len(s.Pair.Base.Files()) == 0 {
		return nil // with no base, nothing is the change's own
	}
	unaided, common := *s, *s.shared
	unaided.shared, common.options.PolicyFromBase = &common, true

	if name, before, after := s.configVersions(change); name != "" && !bytes.Equal(before, after) {
		for _, edit := range config.Edits(before, after) {
			result.ConfigEdits = append(result.ConfigEdits, name+" "+mask.Message(edit))
		}
		unaided.Config, _ = s.parseConfig(name, before) // one that can't be read has set nothing
		var err error
		if change, err = unaided.changeOffline(ctx); errors.Is(err, ErrNoOwner) {
			return nil // only the new config finds anything to check
		} else if err != nil {
			return err
		}
	} else if len(result.Waived) == 0 || s.options.PolicyFromBase {
		return nil
	}
	// A rule may fail on the options that the change mends. The others have still run.
	withoutHelp, _ := unaided.runRules(change)
	result.Silenced = check.FindSilenced(result, withoutHelp, s.Config.Ignore, s.trailers())
	return nil
}

// configVersions returns the config that is in use and base's version of it. The name is empty if the change has no say in it.
func (s *Session) configVersions(change *repograph.Change) (name string, before, after []byte) {
	switch {
	case s.isReplay:
		return "", nil, nil
	case s.options.ConfigFile != "":
		name = s.givenConfigIn(change)
		after, _ = os.ReadFile(s.options.ConfigFile) // Open has read it
	case !s.options.PolicyFromBase:
		name = config.FileName
		after, _ = tree.NewView(s.Pair.Head, nil).ReadFile(name) // there need be none
	}
	before, _ = tree.NewView(s.Pair.Base, nil).ReadFile(name)
	return name, before, after
}
