package flux

import (
	"github.com/gitopsvet/gitopsvet/internal/controller"
	"github.com/gitopsvet/gitopsvet/internal/memo"
	"github.com/gitopsvet/gitopsvet/repograph"
)

func (*Flux) renderRelease(*controller.Revision, controller.Live, *repograph.Owner) controller.Output {
	return controller.Output{Build: memo.Unknown("its chart is not rendered")}
}

func decideRelease(controller.Handover) controller.Verdict {
	return controller.Verdict{Action: controller.Unknown}
}
