package schema

import (
	"errors"
	"regexp"
	"regexp/syntax"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The validator checks some formats with Go's parsers, which refuse values that the formats' own grammars allow.

// The parts of RFC 3986's grammar.
const (
	encoded   = `%[0-9A-Fa-f]{2}`
	plain     = `A-Za-z0-9._~!$&'()*+,;=\-`
	authority = `(?:(?:[:` + plain + `]|` + encoded + `)*@)?(?:(?:[` + plain + `]|` + encoded + `)*|\[[Vv][0-9A-Fa-f]+\.[:` + plain + `]+\])(?::[0-9]*)?`
	afterHost = `(?:[/?](?:[/?:@` + plain + `]|` + encoded + `)*)?(?:#(?:[/?:@` + plain + `]|` + encoded + `)*)?`
	scheme    = `[A-Za-z][A-Za-z0-9+.-]*:`
)

// The parts of RFC 6570's.
const (
	literal    = "[^\\x00-\\x20\\x7f-\\x9f\"%<>\\\\^`{|}]"
	nameLetter = `(?:\w|` + encoded + `)`
	variable   = nameLetter + `(?:\.?` + nameLetter + `)*(?::[1-9][0-9]{0,3}|\*)?`
	expression = `\{[+#./;?&=,!@|]?` + variable + `(?:,` + variable + `)*\}`
)

var (
	uriTemplate = regexp.MustCompile(`^(?:` + literal + `|` + encoded + `|` + expression + `)*$`)
	// Of these, net/url refuses those with an encoded letter in the host, or an address of a future kind.
	uriWithHost       = regexp.MustCompile(`^` + scheme + `//` + authority + afterHost + `$`)
	referenceWithHost = regexp.MustCompile(`^(?:` + scheme + `)?//` + authority + afterHost + `$`)
	// The validator takes no escape in a quoted name, which RFC 5321 does.
	quotedMailbox = regexp.MustCompile(`^"(?:[ !#-\[\]-~]|\\[ -~]){0,62}"(@.*)$`)

	errNotOfFormat = errors.New("not of its format")
)

// byItsGrammar returns the check to make in place of the validator's own.
func byItsGrammar(format *jsonschema.Format) *jsonschema.Format {
	passes := func(text string) bool { return format.Validate(text) == nil }
	var fits func(text string) bool
	switch format.Name {
	case "uri-template":
		fits = uriTemplate.MatchString
	case "uri", "iri":
		fits = func(text string) bool { return passes(text) || uriWithHost.MatchString(text) }
	case "uri-reference", "iri-reference":
		fits = func(text string) bool { return passes(text) || referenceWithHost.MatchString(text) }
	case "email":
		fits = func(text string) bool {
			return passes(text) || passes(quotedMailbox.ReplaceAllString(text, `"name"$1`))
		}
	case "regex":
		fits = mayBeECMAScriptPattern
	default:
		return format
	}
	return &jsonschema.Format{Name: format.Name, Validate: func(value any) error {
		if text, isText := value.(string); isText && !fits(text) {
			return errNotOfFormat
		}
		return nil
	}}
}

// mayBeECMAScriptPattern gives the benefit of the doubt to what Go's syntax lacks, such as a look-ahead or \u0041.
func mayBeECMAScriptPattern(text string) bool {
	_, err := syntax.Parse(text, syntax.Perl)
	fault, faulty := errors.AsType[*syntax.Error](err)
	if !faulty {
		return true
	}
	switch fault.Code {
	case syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture, syntax.ErrInvalidEscape, syntax.ErrInvalidRepeatSize:
		return true
	}
	return false
}
