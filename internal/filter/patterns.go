package filter

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	lru "github.com/hashicorp/golang-lru/v2"
)

// maxPatternSize bounds a pattern's text, and the program that it compiles to.
const maxPatternSize = 2000

type pattern struct {
	*regexp.Regexp
	size int
	err  error
}

var (
	patterns, _    = lru.New[types.String, pattern](256) // which fails only for a size of zero
	errLongPattern = fmt.Errorf("with its repeats written out, the pattern is over the limit of %d parts; shorten it", maxPatternSize)
)

// matches pays for each part of the pattern at each byte of the text. It pays once for compiling, whatever is cached.
func (m *meter) matches(subject, wanted ref.Val) ref.Val {
	text, isText := subject.(types.String)
	source, isSource := wanted.(types.String)
	if !isText || !isSource || len(source) > maxPatternSize {
		return types.NoSuchOverloadErr()
	}
	compiled, paid := m.compiled[source]
	if !paid {
		m.pay(parsingSteps(source))
		compiled = patternFor(source)
		m.pay(4 * compiled.size)
		if m.compiled == nil {
			m.compiled = map[types.String]pattern{}
		}
		m.compiled[source] = compiled
	}
	if compiled.err != nil {
		return types.WrapErr(compiled.err)
	}
	m.pay(1 + compiled.size*len(text)/10)
	return types.Bool(compiled.MatchString(string(text)))
}

// parsingSteps allows for Unicode's classes, and for ranges that ignore letter case, which Go's parser walks rune by rune.
func parsingSteps(source types.String) int {
	text := string(source)
	steps := 10*len(text) + 2000*strings.Count(strings.ToLower(text), `\p`)
	if !strings.Contains(text, "(?") {
		return steps
	}
	for _, end := range strings.Split(text, "-")[1:] {
		if strings.HasPrefix(end, `\x{`) || end != "" && end[0] >= utf8.RuneSelf {
			steps += 50_000
		}
	}
	return steps
}

func patternFor(source types.String) pattern {
	compiled, known := patterns.Get(source)
	if !known {
		compiled = compilePattern(string(source))
		patterns.Add(source, compiled)
	}
	return compiled
}

func compilePattern(source string) pattern {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return pattern{err: err}
	}
	size := sizeOf(tree)
	if size > maxPatternSize {
		return pattern{size: size, err: errLongPattern}
	}
	compiled, err := regexp.Compile(source)
	return pattern{compiled, size, err}
}

// sizeOf counts a pattern's parts before its repeats are written out, which could take 100 MB.
func sizeOf(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		size += sizeOf(part)
	}
	if tree.Op == syntax.OpRepeat {
		return (size - 1) * max(1, tree.Min, tree.Max)
	}
	return size
}
