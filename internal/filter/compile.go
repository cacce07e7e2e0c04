package filter

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	maxNesting = 32
	// maxEmpties bounds the type checker, which guesses a type for each [] and {}, and copies all its guesses at each step.
	maxEmpties = 100
	// keptBytes bounds the compiled filters by their texts, of which each takes about a hundred times the memory.
	keptBytes = 512 << 10
)

func notCEL(issues *cel.Issues, mend string) error {
	first := issues.Errors()[0]
	if strings.Contains(first.Message, "int literal") {
		return fmt.Errorf("has a number that is too large for an int, at character %d; end it in .0, and it is compared with all its digits",
			max(0, first.Location.Column())+1)
	}
	return fmt.Errorf("is not valid CEL, at character %d: %s; write %s",
		max(0, first.Location.Column())+1, webhook.Shorten(inPlainWords(first.Message), 200), mend)
}

// complaints are the parser's and the type checker's, which list tokens and name overloads.
var complaints = []struct {
	pattern *regexp.Regexp
	plain   string
}{
	{regexp.MustCompile(`^Syntax error: .*(input|at) '[^']*<EOF>'.*`), "it ends too soon"},
	{regexp.MustCompile(`^Syntax error: token recognition error at: '=.*`), "one = is no test, so write =="},
	{regexp.MustCompile(`^Syntax error: token recognition error at: '["'].*`), "a quotation mark is not closed"},
	{regexp.MustCompile(`^Syntax error: (?:.*? (?:input|at:?)) ('.+?')(?: expecting .*)?$`), "$1 is not expected there"},
	{regexp.MustCompile(`^undeclared reference to ('.+?') \(in container.*`), "$1 is not a known name"},
	{regexp.MustCompile(`^found no matching overload for '[_@]?(.+?)_?' applied to '(.+)'$`), "$1 does not work on $2"},
}

func inPlainWords(message string) string {
	for _, complaint := range complaints {
		if complaint.pattern.MatchString(message) {
			return complaint.pattern.ReplaceAllString(message, complaint.plain)
		}
	}
	return message
}

func (d *dialect) check(expression string, p purpose) error {
	switch {
	case len(expression) > d.maxBytes:
		return fmt.Errorf("is %d bytes long; the limit is %d, so shorten it, as with `in` and a list", len(expression), d.maxBytes)
	case !utf8.ValidString(expression), strings.ContainsFunc(expression, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		return errors.New("holds a control character, or is not UTF-8; write it as an escape in a string")
	}
	return d.checkMeaning(expression, p)
}

// checkMeaning refuses an unknown name, a wrong type or a bad pattern.
func (d *dialect) checkMeaning(expression string, p purpose) error {
	env, err := d.written()
	if err != nil {
		return err
	}
	parsed, issues := env.Parse(expression)
	if issues.Err() != nil {
		return notCEL(issues, p.mend)
	}
	if err := checkPatterns(parsed.NativeRep()); err != nil {
		return err
	}
	if countEmpties(parsed.NativeRep()) > maxEmpties {
		return fmt.Errorf("has over the limit of %d empty lists and maps; use fewer, or compare size() with 0", maxEmpties)
	}
	forgetLoopTypes(parsed.NativeRep())
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return notCEL(issues, p.mend)
	}
	if gives := checked.OutputType(); !p.takes(gives) {
		return fmt.Errorf("gives a %s, and not %s; write %s", webhook.Shorten(gives.String(), 60), p.noun, p.mend)
	}
	return checkSearches(parsed.NativeRep())
}

// checkSearches keeps the work of those functions in proportion to the text that they are given.
func checkSearches(tree *ast.AST) error {
	for _, e := range nodesOf(tree) {
		if e.Kind() != ast.CallKind || !slices.Contains(searches, e.AsCall().FunctionName()) {
			continue
		}
		for n, argument := range e.AsCall().Args() {
			isText := n == 0 || n == 1 && e.AsCall().FunctionName() == "replace"
			if isText && argument.Kind() != ast.LiteralKind {
				return fmt.Errorf("gives %s a text that is worked out; write that out in quotes", e.AsCall().FunctionName())
			}
		}
	}
	return nil
}

// forgetLoopTypes leaves a loop's variable without a type. Otherwise each .map(x, {x: x}) doubles the one that the checker works out.
func forgetLoopTypes(tree *ast.AST) {
	r := newRewriter(tree)
	for _, e := range nodesOf(tree) {
		if e.Kind() != ast.ComprehensionKind {
			continue
		}
		for _, source := range []ast.Expr{e.AsComprehension().IterRange(), e.AsComprehension().AccuInit()} {
			if source.Kind() != ast.IdentKind && source.Kind() != ast.LiteralKind && !isEmpty(source) {
				r.wrap(source, overloads.TypeConvertDyn)
			}
		}
	}
}

func isEmpty(e ast.Expr) bool {
	return e.Kind() == ast.ListKind && e.AsList().Size() == 0 || e.Kind() == ast.MapKind && e.AsMap().Size() == 0
}

func countEmpties(tree *ast.AST) (count int) {
	for _, e := range nodesOf(tree) {
		if isEmpty(e) {
			count++
		}
	}
	return count
}

// checkPatterns tries those that are written out, as a judgement would.
func checkPatterns(tree *ast.AST) error {
	steps := 0
	for _, e := range nodesOf(tree) {
		if e.Kind() != ast.CallKind || e.AsCall().FunctionName() != overloads.Matches {
			continue
		}
		operands := operandsOf(e.AsCall())
		if len(operands) != 2 {
			continue // the type checker says so
		}
		source, isText := operands[1].AsLiteral().(types.String)
		if !isText {
			continue
		}
		steps += parsingSteps(source)
		if steps > MaxSteps {
			return fmt.Errorf("has patterns that alone take over the limit of %d steps; simplify them", MaxSteps)
		}
		if err := patternFor(source).err; err != nil {
			return fmt.Errorf("has an invalid matches argument: %w", err)
		}
	}
	return nil
}

// program is an expression that pays for its work.
type program struct {
	cel.Program
	steps int
}

// compile takes an expression that has passed its check, and so needs no types.
func (d *dialect) compile(expression string) (program, error) {
	if known, found := d.programs.get(expression); found {
		return known, nil
	}
	env, err := d.metered()
	if err != nil {
		return program{}, err
	}
	parsed, issues := env.Parse(expression)
	if issues.Err() != nil {
		return program{}, notCEL(issues, "it anew")
	}
	keepLargeLiterals(parsed.NativeRep(), expression)
	if d.keepsOrder {
		keepKeyOrder(parsed.NativeRep())
	}
	compiled := program{steps: withMeter(parsed.NativeRep())}
	compiled.Program, err = env.Program(parsed)
	if err != nil {
		return program{}, err
	}
	d.programs.add(expression, compiled)
	return compiled, nil
}

type programCache struct {
	mutex  sync.Mutex
	recent *simplelru.LRU[string, program]
	bytes  int
}

func newProgramCache() *programCache {
	c := &programCache{}
	// It fails only for a size of zero.
	c.recent, _ = simplelru.NewLRU(math.MaxInt, func(expression string, _ program) { c.bytes -= len(expression) })
	return c
}

func (c *programCache) get(expression string) (program, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.recent.Get(expression)
}

func (c *programCache) add(expression string, compiled program) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.recent.Remove(expression)
	c.recent.Add(expression, compiled)
	c.bytes += len(expression)
	for c.bytes > keptBytes {
		c.recent.RemoveOldest()
	}
}

// rewriter changes a parsed expression in place.
type rewriter struct {
	ast.ExprFactory
	lastID int64
}

func newRewriter(tree *ast.AST) *rewriter { return &rewriter{ast.NewExprFactory(), ast.MaxID(tree)} }

func (r *rewriter) nextID() int64 {
	r.lastID++
	return r.lastID
}

// wrap makes an expression the last argument of a call that takes its place.
func (r *rewriter) wrap(e ast.Expr, function string, before ...ast.Expr) {
	inner := r.NewUnspecifiedExpr(r.nextID())
	inner.SetKindCase(e)
	e.SetKindCase(r.NewCall(r.nextID(), function, append(before, inner)...))
}

// nodesOf lists each after its own parts.
func nodesOf(tree *ast.AST) (nodes []ast.Expr) {
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) { nodes = append(nodes, e) }))
	return nodes
}

func operandsOf(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return call.Args()
}
