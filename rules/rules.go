// Package rules lists the built-in rules.
package rules

import (
	"github.com/gitopsvet/gitopsvet/lint"
	"github.com/gitopsvet/gitopsvet/rules/applyorder"
	"github.com/gitopsvet/gitopsvet/rules/buildfailed"
	"github.com/gitopsvet/gitopsvet/rules/danglingreference"
	"github.com/gitopsvet/gitopsvet/rules/dependencycycle"
	"github.com/gitopsvet/gitopsvet/rules/destructiveprune"
	"github.com/gitopsvet/gitopsvet/rules/duplicateowner"
	"github.com/gitopsvet/gitopsvet/rules/forceonstateful"
	"github.com/gitopsvet/gitopsvet/rules/generatepathsgap"
	"github.com/gitopsvet/gitopsvet/rules/helmreinstall"
	"github.com/gitopsvet/gitopsvet/rules/immutablechange"
	"github.com/gitopsvet/gitopsvet/rules/ineffectivechange"
	"github.com/gitopsvet/gitopsvet/rules/ineffectiveguard"
	"github.com/gitopsvet/gitopsvet/rules/invalidannotation"
	"github.com/gitopsvet/gitopsvet/rules/invalidobject"
	"github.com/gitopsvet/gitopsvet/rules/jobrerunloop"
	"github.com/gitopsvet/gitopsvet/rules/missingartifact"
	"github.com/gitopsvet/gitopsvet/rules/missingnamespace"
	"github.com/gitopsvet/gitopsvet/rules/missingpruneguard"
	"github.com/gitopsvet/gitopsvet/rules/missingresource"
	"github.com/gitopsvet/gitopsvet/rules/plaintextsecret"
	"github.com/gitopsvet/gitopsvet/rules/projectviolation"
	"github.com/gitopsvet/gitopsvet/rules/removedapi"
	"github.com/gitopsvet/gitopsvet/rules/resourcesfinalizer"
	"github.com/gitopsvet/gitopsvet/rules/sopsnotdecrypted"
	"github.com/gitopsvet/gitopsvet/rules/stalepath"
	"github.com/gitopsvet/gitopsvet/rules/stalereference"
	"github.com/gitopsvet/gitopsvet/rules/staticjobname"
	"github.com/gitopsvet/gitopsvet/rules/stuckdeletion"
	"github.com/gitopsvet/gitopsvet/rules/uncheckedchange"
	"github.com/gitopsvet/gitopsvet/rules/undefinedvariable"
	"github.com/gitopsvet/gitopsvet/rules/unlistedfile"
	"github.com/gitopsvet/gitopsvet/rules/unmatchedpatch"
	"github.com/gitopsvet/gitopsvet/rules/unsafemove"
	"github.com/gitopsvet/gitopsvet/rules/unstablerender"
	"github.com/gitopsvet/gitopsvet/rules/unusedvalue"
)

// All returns every built-in rule.
func All() []*lint.Analyzer {
	return []*lint.Analyzer{
		applyorder.Analyzer,
		buildfailed.Analyzer,
		danglingreference.Analyzer,
		dependencycycle.Analyzer,
		destructiveprune.Analyzer,
		duplicateowner.Analyzer,
		forceonstateful.Analyzer,
		generatepathsgap.Analyzer,
		helmreinstall.Analyzer,
		immutablechange.Analyzer,
		ineffectivechange.Analyzer,
		ineffectiveguard.Analyzer,
		invalidannotation.Analyzer,
		invalidobject.Analyzer,
		jobrerunloop.Analyzer,
		missingartifact.Analyzer,
		missingnamespace.Analyzer,
		missingpruneguard.Analyzer,
		missingresource.Analyzer,
		plaintextsecret.Analyzer,
		projectviolation.Analyzer,
		removedapi.Analyzer,
		resourcesfinalizer.Analyzer,
		sopsnotdecrypted.Analyzer,
		stalepath.Analyzer,
		stalereference.Analyzer,
		staticjobname.Analyzer,
		stuckdeletion.Analyzer,
		uncheckedchange.Analyzer,
		undefinedvariable.Analyzer,
		unlistedfile.Analyzer,
		unmatchedpatch.Analyzer,
		unsafemove.Analyzer,
		unstablerender.Analyzer,
		unusedvalue.Analyzer,
	}
}
