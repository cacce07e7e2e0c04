package endpointfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// This file is what spreadsheets do to cells.

var (
	// fragile matches text that a spreadsheet would run, take for its own error, or turn into another number.
	// It is written with one more ' before it, and read with one less.
	fragile = regexp.MustCompile(`^'*([=+@#-]|Err:\d+$|0\d+$|\d{12,}$|\d+([.,]\d+)?[eE][+-]?\d+$)`)
	// failedFormula matches #NAME?, #REF! and #N/A in any language, LibreOffice's Err:509, and a column that was too narrow.
	failedFormula = regexp.MustCompile(`^(#[¿¡]?[\p{Lu}/]+0?[?!]|#N[/.]?[ADV]|#ERROR|Err:\d+|#{3,})$`)
	scientific    = regexp.MustCompile(`^-?\d([.,]\d+)?E[+-]\d{2,3}$`)
	// rounded matches a long number of which a spreadsheet has kept its 15 digits.
	rounded = regexp.MustCompile(`^[1-9]\d{14}0+$`)
	// thousandsOrFraction matches a number that is a thousand times more in one country than in the next.
	thousandsOrFraction = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// switches has the words that spreadsheets save in place of true and false, in the languages of much of Europe.
var switches = map[string]string{
	"true": "true", "yes": "true", "1": "true", "wahr": "true", "vrai": "true", "verdadero": "true", "vero": "true", "waar": "true",
	"false": "false", "no": "false", "0": "false", "falsch": "false", "faux": "false", "falso": "false", "onwaar": "false",
}

func isText(field protoreflect.FieldDescriptor) bool { return field.Kind() == protoreflect.StringKind }

func isNumber(field protoreflect.FieldDescriptor) bool {
	return field.Kind() == protoreflect.DoubleKind || field.Kind() == protoreflect.Int32Kind
}

// checkCell refuses one whose value is lost, or in doubt.
func checkCell(field protoreflect.FieldDescriptor, cell string, separator rune) error {
	isSecret := strings.HasSuffix(string(field.Name()), "secret")
	switch {
	case failedFormula.MatchString(cell):
		return errors.New("is a spreadsheet's error, in place of the value; copy that again from its source, with a ' before it")
	case isText(field) && scientific.MatchString(cell), isSecret && rounded.MatchString(cell):
		return errors.New("looks like a number that a spreadsheet has rounded; copy it again from its source, with a ' before it")
	case isNumber(field) && thousandsOrFraction.MatchString(cell) && (separator != ',' || strings.Contains(cell, ",")):
		return errors.New("has a mark that may part thousands or begin a fraction; write it like 1500, or like 1.5")
	}
	return nil
}

// cellAsJSON falls back on a string, which a field of another kind then refuses with its own advice.
func cellAsJSON(field protoreflect.FieldDescriptor, cell string) json.RawMessage {
	if fragile.MatchString(cell) {
		cell = strings.TrimPrefix(cell, "'")
	}
	switch structured := strings.ContainsAny(cell[:1], "[{") && json.Valid([]byte(cell)); {
	case structured && (field.IsList() || field.Message() != nil):
		return []byte(cell)
	case field.IsList():
		items, _ := json.Marshal(strings.FieldsFunc(cell, partsItems)) // strings always encode
		return items
	case field.Kind() == protoreflect.BoolKind && switches[strings.ToLower(cell)] != "":
		return []byte(switches[strings.ToLower(cell)])
	case isNumber(field):
		cell = strings.Replace(cell, ",", ".", 1)
	case field.Name() == "overlap_ends_at": // RFC 3339 allows a space for the T
		cell = strings.Replace(cell, " ", "T", 1)
	}
	text, _ := json.Marshal(cell)
	return text
}

func partsItems(r rune) bool { return strings.ContainsRune(",; \t\n", r) }

func jsonAsCell(value json.RawMessage) string {
	var text string
	var items []string
	needsJSON := func(r rune) bool { return partsItems(r) || r == '[' || r == '{' }
	switch {
	case json.Unmarshal(value, &text) == nil:
	case json.Unmarshal(value, &items) == nil && !strings.ContainsFunc(strings.Join(items, ""), needsJSON):
		text = strings.Join(items, " ")
	default:
		var compact bytes.Buffer
		_ = json.Compact(&compact, value) // which leaves it empty for a field that is not set
		return compact.String()
	}
	if fragile.MatchString(text) {
		return "'" + text
	}
	return text
}
