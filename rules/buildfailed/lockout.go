package buildfailed

import (
	"fmt"

	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/repograph"
)

// reportLockouts is for the roots that the change cuts off from git.
func reportLockouts(pass *lint.Pass) {
	for _, lockout := range pass.Change.Lockouts {
		pass.Report(lint.Diagnostic{
			At: lockout.At, Subjects: []repograph.ID{lockout.Root}, Cause: lockout.Root.String() + " " + lockout.Why,
			Message: fmt.Sprintf("%s will stop syncing, and can't fetch the commit that corrects it: %s", lockout.Root.Title(), lockout.Why),
			Help:    lockout.Help, RestsOn: lockout.RestsOn,
		})
	}
}
