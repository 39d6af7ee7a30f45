package sandbox

import (
	"reflect"
	"text/template"
)

const errCycle = limitError("makes a mapping that contains itself")

// mutatingFunctions end a run that ties a mapping to itself. Printing or copying such a one
// would overflow the stack, which no program can recover from.
func (l *limiter) mutatingFunctions() template.FuncMap {
	type mapping = map[string]any
	refuseCycle := func(value any) {
		if (cycleSearch{}).finds(reflect.ValueOf(value)) {
			l.stop(errCycle)
		}
		l.endIfStopped()
	}
	functions := template.FuncMap{
		"set": func(holder mapping, key string, value any) mapping {
			holder[key] = value
			refuseCycle(value)
			return holder
		},
	}
	for name, must := range map[string]string{"merge": "mustMerge", "mergeOverwrite": "mustMergeOverwrite"} {
		merge := sprigFunctions()[must].(func(mapping, ...mapping) (any, error))
		checked := func(into mapping, from ...mapping) (any, error) {
			merged, err := merge(into, from...)
			refuseCycle(merged)
			return merged, err
		}
		functions[must] = checked
		functions[name] = func(into mapping, from ...mapping) any {
			if merged, err := checked(into, from...); err == nil {
				return merged
			}
			return ""
		}
	}
	return functions
}

// cycleSearch holds the maps and lists that were entered, and whether each is still open.
type cycleSearch map[container]bool

type container struct {
	address uintptr
	length  int
}

func (open cycleSearch) finds(value reflect.Value) bool {
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	if kind := value.Kind(); kind != reflect.Map && kind != reflect.Slice || value.Type().Elem().Kind() != reflect.Interface || value.Len() == 0 {
		return false
	}
	key := container{value.Pointer(), value.Len()}
	if isOpen, entered := open[key]; entered {
		return isOpen
	}
	open[key] = true
	for _, item := range value.Seq2() {
		if open.finds(item) {
			return true
		}
	}
	open[key] = false
	return false
}
