package filter

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
)

// This file rewrites a filter, so that each of its operations pays the meter before it runs.

// stepsOf is what one pass over an expression costs, apart from what depends on its values.
func stepsOf(expression ast.Expr) (steps int) {
	ast.PostOrderVisit(expression, ast.NewExprVisitor(func(e ast.Expr) {
		steps++
		if e.Kind() == ast.CallKind && slices.Contains(takeZones, e.AsCall().FunctionName()) && len(e.AsCall().Args()) > 0 {
			steps += zoneSteps
		}
	}))
	return steps
}

var takeZones = []string{
	overloads.TimeGetFullYear, overloads.TimeGetMonth, overloads.TimeGetDayOfYear, overloads.TimeGetDate, overloads.TimeGetDayOfMonth,
	overloads.TimeGetDayOfWeek, overloads.TimeGetHours, overloads.TimeGetMinutes, overloads.TimeGetSeconds, overloads.TimeGetMilliseconds,
}

// readText are the other functions whose work grows with a text.
var readText = slices.Concat(takeZones, []string{
	overloads.Contains, overloads.StartsWith, overloads.EndsWith, overloads.Size,
	overloads.TypeConvertInt, overloads.TypeConvertUint, overloads.TypeConvertDouble, overloads.TypeConvertBool,
	overloads.TypeConvertString, overloads.TypeConvertBytes, overloads.TypeConvertTimestamp, overloads.TypeConvertDuration,
})

// searches are those whose work is that of one text times that of the others, which are written out.
var searches = []string{"indexOf", "lastIndexOf", "join", "replace", "split"}

// takeOneStep are those whose work never grows. Any function that is not listed here or above pays for all that it is given.
var takeOneStep = []string{
	operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.NotStrictlyFalse,
	operators.Modulo, operators.Negate, operators.OptSelect, overloads.TypeConvertDyn, overloads.TypeConvertType, inOrder,
	"optional.of", "optional.none", "of", "ofNonZeroValue", "none", "hasValue", "value", "or", "orValue", "first", "last",
}

// withMeter rewrites an expression in place. It returns the steps that a judgement pays before it begins.
func withMeter(tree *ast.AST) (steps int) {
	r := newRewriter(tree)
	nodes := nodesOf(tree)
	// Counted first, so that the rewriting itself costs nothing.
	turns := map[ast.Expr]int{}
	for _, e := range nodes {
		if e.Kind() == ast.ComprehensionKind {
			turns[e] = stepsOf(e.AsComprehension().LoopCondition()) + stepsOf(e.AsComprehension().LoopStep())
		}
	}
	steps = stepsOf(tree.Expr())
	for _, e := range nodes {
		switch e.Kind() {
		case ast.ComprehensionKind:
			r.wrap(e.AsComprehension().IterRange(), payForRange, r.meter())
			r.wrap(e.AsComprehension().LoopCondition(), paySteps, r.meter(), r.NewLiteral(r.nextID(), types.Int(turns[e])))
		case ast.MapKind:
			for _, entry := range e.AsMap().Entries() {
				r.meterEntry(entry.AsMapEntry())
			}
		case ast.ListKind:
			for _, at := range e.AsList().OptionalIndices() {
				r.payForAll(e.AsList().Elements()[at]) // which CEL's error spells out, if it is not optional
			}
		case ast.CallKind:
			r.meterCall(e)
		}
	}
	return steps
}

func (r *rewriter) meterEntry(entry ast.MapEntry) {
	if !entry.IsOptional() {
		r.payForText(entry.Key())
		return
	}
	r.payForAll(entry.Key())
	r.payForAll(entry.Value())
}

func (r *rewriter) meterCall(e ast.Expr) {
	call := e.AsCall()
	operands := operandsOf(call)
	paid := func(function string) ast.Expr {
		return r.NewCall(r.nextID(), function, r.meter(), operands[0], operands[1])
	}
	// paidAs is for a call that stands for several operators, and so is told which.
	paidAs := func(function string) ast.Expr {
		operator := r.NewLiteral(r.nextID(), types.String(call.FunctionName()))
		return r.NewCall(r.nextID(), function, r.meter(), operator, operands[0], operands[1])
	}
	switch function := call.FunctionName(); {
	case slices.Contains(takeOneStep, function):
	case function == operators.Subtract, function == operators.Multiply, function == operators.Divide:
		e.SetKindCase(paidAs(reckoned))
	case orderings[function] != nil:
		e.SetKindCase(paidAs(paidOrder))
	case function == operators.Add:
		e.SetKindCase(paid(paidAdd))
	case function == operators.Equals:
		e.SetKindCase(paid(paidEquals))
	case function == operators.NotEquals:
		e.SetKindCase(r.NewCall(r.nextID(), operators.LogicalNot, paid(paidEquals)))
	case function == operators.In:
		e.SetKindCase(paid(paidIn))
	case function == overloads.Matches:
		e.SetKindCase(paid(paidMatches))
	case function == operators.Index, function == operators.OptIndex:
		r.payForText(operands[1])
	case slices.Contains(searches, function):
		r.wrap(operands[0], payTimes, r.meter(), r.NewLiteral(r.nextID(), types.Int(1+literalBytes(operands[1:]))))
	case slices.Contains(readText, function):
		for _, operand := range operands {
			r.payForText(operand)
		}
	default:
		for _, operand := range operands {
			r.payForAll(operand)
		}
	}
}

func literalBytes(operands []ast.Expr) (size int) {
	for _, operand := range operands {
		text, _ := operand.AsLiteral().(types.String)
		size += len(text)
	}
	return size
}

// keepKeyOrder gives each map that is written out the order of its keys, which CEL's own forgets.
func keepKeyOrder(tree *ast.AST) {
	r := newRewriter(tree)
	for _, e := range nodesOf(tree) {
		if e.Kind() != ast.MapKind {
			continue
		}
		var written keyOrder
		for _, entry := range e.AsMap().Entries() {
			if name, isText := entry.AsMapEntry().Key().AsLiteral().(types.String); isText {
				written.names = append(written.names, string(name))
			}
		}
		r.wrap(e, inOrder, r.meter(), r.NewLiteral(r.nextID(), &written))
	}
}

// keyOrder is a CEL value only so that a call can be given it.
type keyOrder struct {
	types.Null
	names []string
}

func (r *rewriter) payForAll(e ast.Expr) {
	isNamespace := e.Kind() == ast.IdentKind && e.AsIdent() == "optional" // as in optional.unwrap(list)
	if !isNamespace {
		r.wrap(e, payForAll, r.meter())
	}
}

func (r *rewriter) payForText(e ast.Expr) {
	if e.Kind() != ast.LiteralKind && e.Kind() != ast.ListKind {
		r.wrap(e, payForText, r.meter())
	}
}

func (r *rewriter) meter() ast.Expr { return r.NewIdent(r.nextID(), meterName) }
