package filter

import (
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
)

// dialect is the CEL of one kind of expression.
type dialect struct {
	maxBytes int
	// keepsOrder has a map remember how its keys were written.
	keepsOrder bool
	// written checks an expression, and metered runs it once it is rewritten.
	written, metered func() (*cel.Env, error)
	programs         *programCache
}

var (
	// tests are filters, which tenants write.
	tests = newDialect(dialect{maxBytes: 2000})
	// values are transforms' bodies and event types' summaries, which the company writes.
	values = newDialect(dialect{maxBytes: 16_000, keepsOrder: true},
		cel.Variable("delivery_id", cel.StringType), cel.Variable("tenant", cel.StringType), cel.Variable("timestamp", cel.TimestampType),
		ext.Strings(ext.StringsVersion(0))) // later versions have format, whose work nothing bounds
)

func newDialect(d dialect, more ...cel.EnvOption) *dialect {
	d.programs = newProgramCache()
	d.written = sync.OnceValues(func() (*cel.Env, error) {
		return cel.NewEnv(append(more, cel.Variable("event", cel.StringType), cel.Variable("payload", cel.DynType),
			cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), cel.ParserRecursionLimit(maxNesting))...)
	})
	d.metered = sync.OnceValues(func() (*cel.Env, error) {
		env, err := d.written()
		if err != nil {
			return nil, err
		}
		return env.Extend(paidCalls()...)
	})
	return &d
}

// purpose is what an expression is to give.
type purpose struct {
	// kinds is nil where any will do.
	kinds []types.Kind
	noun  string
	// mend follows "write".
	mend string
}

func (p purpose) takes(given *types.Type) bool {
	return p.kinds == nil || given == cel.DynType || slices.Contains(p.kinds, given.Kind())
}

var (
	aTest = purpose{
		[]types.Kind{types.BoolKind}, "true or false",
		`a test of event and payload, such as event == "invoice.paid" && has(payload.amount) && payload.amount > 100`,
	}
	wanted = map[Encoding]purpose{
		JSON: {nil, "JSON", `a value made of event and payload, such as {"kind": event, "id": payload.id}`},
		Form: {[]types.Kind{types.MapKind}, "a map, as a form needs", `a map of its fields, such as {"kind": event, "id": payload.id}`},
		Text: {[]types.Kind{types.StringKind}, "a string", `its plain words in double quotes, such as "Order " + string(payload.id) + " was paid"`},
	}
)
