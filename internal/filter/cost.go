package filter

import (
	"regexp"
	"regexp/syntax"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	lru "github.com/hashicorp/golang-lru/v2"
)

// bySize charges for the operators that CEL takes for free when it does not know their types, as
// it never does of a payload. Otherwise a filter could double a string until memory ran out.
type bySize struct{}

func (bySize) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	switch function {
	case overloads.Matches:
		_, cost := planMatch(args)
		return &cost
	case operators.Add, operators.In, operators.Equals, operators.NotEquals:
	default:
		return nil
	}
	cost := uint64(1)
	for _, arg := range args {
		switch sized := arg.(type) {
		case types.String:
			cost += uint64(len(sized)) / 100
		case types.Bytes:
			cost += uint64(len(sized)) / 100
		case traits.MutableLister: // a loop's own result, which grows in place
		case traits.Lister:
			cost += uint64(sized.Size().(types.Int)) / 10
		}
	}
	return &cost
}

// boundMatches replaces CEL's own matches, which is charged only once it has run, and may run for an hour.
func boundMatches(step interpreter.Interpretable) (interpreter.Interpretable, error) {
	call, isCall := step.(interpreter.InterpretableCall)
	if !isCall || call.Function() != overloads.Matches {
		return step, nil
	}
	return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(args ...ref.Val) ref.Val {
		pattern, cost := planMatch(args)
		if pattern == nil || cost > maxCost {
			return types.NoSuchOverloadErr() // or, once it is charged, the cost's own error
		}
		return types.Bool(pattern.MatchString(string(args[0].(types.String))))
	}), nil
}

// maxPatternSteps bounds a pattern's text, and the program that it compiles to.
const maxPatternSteps = 2000

type pattern struct {
	*regexp.Regexp
	steps int
}

var patterns, _ = lru.New[types.String, pattern](1024) // which fails only for a size of zero

// planMatch returns the pattern of a match, if it can be made, and what that may cost: each of its steps, for each byte.
func planMatch(args []ref.Val) (*regexp.Regexp, uint64) {
	text, isText := args[0].(types.String)
	source, isSource := args[1].(types.String)
	if !isText || !isSource || len(source) > maxPatternSteps {
		return nil, 1
	}
	compiled, known := patterns.Get(source)
	if !known {
		if tree, err := syntax.Parse(string(source), syntax.Perl); err == nil {
			program, _ := syntax.Compile(tree.Simplify()) // which never fails
			if compiled.steps = len(program.Inst); compiled.steps > maxPatternSteps {
				return nil, maxCost + 1
			}
			compiled.Regexp, _ = regexp.Compile(string(source)) // it has just been parsed
		}
		patterns.Add(source, compiled)
	}
	return compiled.Regexp, 1 + uint64(compiled.steps*len(text))/50
}
