package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Bounds on a file with its aliases written out.
const (
	maxExpandedBytes = 4 * maxFileBytes
	bytesPerNode     = 32
	maxDepth         = 64
)

// parseYAML returns the file's one document, or nil after reporting why not.
func (l *loader) parseYAML(text []byte) *yaml.Node {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			l.problem(1, "the file is empty; list the receivers under endpoints, or write `endpoints: []`")
			return nil
		case errors.Is(err, io.EOF):
			if budget := maxExpandedBytes; !l.fits(root, root.Line, 0, &budget) {
				return nil
			}
			return root
		case err != nil:
			l.syntaxProblem(err, text)
			return nil
		case isEmpty(document.Content[0]): // a stray ---
		case root != nil:
			l.problem(document.Line, "a second YAML document begins here; remove the --- and join the two")
		default:
			root = document.Content[0]
		}
	}
}

var (
	syntaxError   = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
)

func (l *loader) syntaxProblem(err error, text []byte) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause := parts[2]
	if anchor := unknownAnchor.FindStringSubmatch(cause); anchor != nil {
		// The parser gives no line, and quotes what may be a secret that begins with *.
		before, _, _ := bytes.Cut(text, []byte("*"+anchor[1]))
		l.problem(1+bytes.Count(before, []byte("\n")), "* begins an alias, and there is no such anchor; put the value in quotes, or define the anchor above")
		return
	}
	mend := "from this line on, check that the spaces are plain ones (no tabs or no-break spaces) and line up, and put quotes around values that begin with * or hold ': '"
	if strings.Contains(cause, "UTF-") || strings.Contains(cause, "Unicode") || strings.Contains(cause, "control characters") {
		mend = "save the file as UTF-8 text"
	}
	l.problem(max(line, 1), "not valid YAML: %s; %s", cause, mend)
}

// fits walks the document as its aliases spell it out, until the budget is spent.
// The loader's own walk then needs no guard against a bomb or a loop.
func (l *loader) fits(node *yaml.Node, line, depth int, budget *int) bool {
	*budget -= bytesPerNode + len(node.Value)
	switch {
	case *budget < 0:
		l.problem(line, "with its aliases written out, the file passes the limit of %d MiB; repeat less", maxExpandedBytes>>20)
		return false
	case depth > maxDepth:
		l.problem(line, "this nests deeper than %d levels, or an alias refers to itself; flatten it", maxDepth)
		return false
	case node.Alias != nil:
		return l.fits(node.Alias, line, depth+1, budget)
	}
	for _, child := range node.Content {
		if !l.fits(child, max(line, child.Line), depth+1, budget) {
			return false
		}
	}
	return true
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func isEmpty(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's entries, followed by those that << merges in and it
// does not override. Keys are the same whatever their letter case.
func (l *loader) pairs(mapping *yaml.Node) []pair {
	var all []pair
	var merged []*yaml.Node
	seen := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := resolve(mapping.Content[i]), resolve(mapping.Content[i+1])
		name := strings.ToLower(key.Value)
		switch first, repeated := seen[name]; {
		case repeated:
			l.problem(key.Line, "the key%s is already set on line %d; keep one of the two", mention(pair{key, value}), first)
			continue
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case key.Tag == "!!merge":
			merged = []*yaml.Node{value}
		default:
			all = append(all, pair{key, value})
		}
		seen[name] = key.Line
	}
	for _, source := range merged {
		if resolve(source).Kind != yaml.MappingNode {
			l.problem(source.Line, "<< merges only keys and their values; give it an alias of some, such as *common")
			continue
		}
		for _, inherited := range l.pairs(resolve(source)) {
			if name := strings.ToLower(inherited.key.Value); seen[name] == 0 {
				seen[name] = inherited.key.Line
				all = append(all, inherited)
			}
		}
	}
	return all
}

var plainKey = regexp.MustCompile(`^[\pL\pN_. -]+$`)

// mention quotes a key for a message, unless it could be a piece of a secret: in
// {secret: a,b} and {secret:a}, YAML sees keys with no value.
func mention(p pair) string {
	if isEmpty(p.value) || utf8.RuneCountInString(p.key.Value) > 40 || !plainKey.MatchString(p.key.Value) {
		return ""
	}
	return " " + strconv.Quote(p.key.Value)
}
