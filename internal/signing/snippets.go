package signing

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// This file writes a scheme's verifier, for a receiver's owner to copy.

// literal is a string in JavaScript and in Python alike.
func literal(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

func variable(placeholder string) string { return strings.Trim(placeholder, "{}") }

// needed lists the headers from which a verifier reads what is signed, and the signatures.
func (s Scheme) needed() (headers []Header) {
	for _, part := range append(Parts(s.Signs), Signatures) {
		carrier, carried := s.Carrier(part)
		if strings.HasPrefix(part, "{") && carried && !slices.Contains(headers, carrier) {
			headers = append(headers, carrier)
		}
	}
	return headers
}

// reading is how a verifier takes one header apart. pattern is empty if that is one value.
type reading struct {
	name, pattern string
	variables     []string
}

// readings give _ to a value that an earlier header has given.
func (s Scheme) readings() (all []reading) {
	given := map[string]bool{}
	for _, header := range s.needed() {
		pattern, placeholders := header.Pattern()
		r := reading{name: literal(strings.ToLower(header.Name)), pattern: literal(pattern)}
		if header.Text == placeholders[0] {
			r.pattern = ""
		}
		for _, placeholder := range placeholders {
			name := variable(placeholder)
			if given[name] {
				name = fmt.Sprint("_", len(all), name)
			}
			given[name] = true
			r.variables = append(r.variables, name)
		}
		all = append(all, r)
	}
	return all
}

// sumOf is an expression that joins a text's parts.
func sumOf(text string) string {
	terms := Parts(text)
	for n, part := range terms {
		if strings.HasPrefix(part, "{") {
			terms[n] = variable(part)
		} else {
			terms[n] = literal(part)
		}
	}
	return strings.Join(terms, " + ")
}

// claims is an expression, in both languages, that lists a request's signatures.
func (s Scheme) claims() string {
	if s.Separator == "" {
		return "[signatures]"
	}
	return "signatures.split(" + literal(s.Separator) + ")"
}

type source struct{ strings.Builder }

func (s *source) line(format string, args ...any) { _, _ = fmt.Fprintf(s, format+"\n", args...) }

var nodeKeys = map[KeyForm]string{
	TextKey:     `secret`,
	StandardKey: `secret.startsWith("whsec_") ? Buffer.from(secret.slice(6), "base64") : secret`,
	Base64Key:   `Buffer.from(secret.replace(/^whsec_/, ""), "base64")`,
	HexKey:      `Buffer.from(secret, "hex")`,
}

// Node is its verifier in JavaScript.
func (s Scheme) Node() string {
	var code source
	code.line(`import { createHmac, timingSafeEqual } from "node:crypto";`)
	code.line(``)
	code.line(`// body: the request's bytes, before any JSON parsing.`)
	code.line(`export function verify(body, headers, secret = process.env.WEBHOOK_SECRET) {`)
	for _, r := range s.readings() {
		if r.pattern == "" {
			code.line(`  const %s = headers[%s] ?? "";`, r.variables[0], r.name)
		} else {
			code.line(`  const [, %s = ""] = new RegExp(%s).exec(headers[%s] ?? "") ?? [];`, strings.Join(r.variables, ` = "", `), r.pattern, r.name)
		}
	}
	code.line(`  const key = %s;`, nodeKeys[s.Key])
	updates := ".update(body)"
	before, after, _ := strings.Cut(s.Signs, Body)
	if before != "" {
		updates = ".update(" + sumOf(before) + ")" + updates
	}
	if after != "" {
		updates += ".update(" + sumOf(after) + ")"
	}
	code.line(`  const mac = createHmac("%s", key)%s;`, s.Hash, updates)
	code.line(`  const expected = Buffer.from(%s + mac.digest("%s"));`, literal(s.Prefix), s.Encoding)
	code.line(`  const claims = %s.map((claim) => Buffer.from(claim));`, s.claims())
	code.line(`  const genuine = claims.some((claim) => claim.length === expected.length && timingSafeEqual(claim, expected));`)
	if s.SignsTime() {
		code.line(`  return genuine && Math.abs(Date.now() / 1000 - timestamp) < %.0f;`, Tolerance.Seconds())
	} else {
		code.line(`  return genuine;`)
	}
	code.line(`}`)
	return code.String()
}

var (
	pythonKeys = map[KeyForm]string{
		TextKey:     `secret.encode()`,
		StandardKey: `base64.b64decode(secret[6:]) if secret.startswith("whsec_") else secret.encode()`,
		Base64Key:   `base64.b64decode(secret.removeprefix("whsec_"))`,
		HexKey:      `bytes.fromhex(secret)`,
	}
	pythonEncodings = map[Encoding]string{Hex: `mac.hex()`, Base64: `base64.b64encode(mac).decode()`}
)

// Python is its verifier in that language.
func (s Scheme) Python() string {
	var code source
	code.line(`import base64, hmac, os, re, time`)
	code.line(``)
	code.line(`# body: the request's bytes, before any JSON parsing.`)
	code.line(`def verify(body, headers):`)
	for _, r := range s.readings() {
		if r.pattern == "" {
			code.line(`    %s = headers.get(%s, "")`, r.variables[0], r.name)
			continue
		}
		code.line(`    parts = re.match(%s, headers.get(%s, ""))`, r.pattern, r.name)
		code.line(`    if not parts:`)
		code.line(`        return False`)
		code.line(`    [%s] = parts.groups()`, strings.Join(r.variables, ", "))
	}
	code.line(`    secret = os.environ["WEBHOOK_SECRET"]`)
	code.line(`    key = %s`, pythonKeys[s.Key])
	signed := "body"
	before, after, _ := strings.Cut(s.Signs, Body)
	if before != "" {
		signed = "(" + sumOf(before) + ").encode() + " + signed
	}
	if after != "" {
		signed += " + (" + sumOf(after) + ").encode()"
	}
	code.line(`    mac = hmac.digest(key, %s, "%s")`, signed, s.Hash)
	code.line(`    expected = (%s + %s).encode()`, literal(s.Prefix), pythonEncodings[s.Encoding])
	code.line(`    genuine = any(hmac.compare_digest(claim.encode(), expected) for claim in %s)`, s.claims())
	if s.SignsTime() {
		code.line(`    return genuine and abs(time.time() - int(timestamp)) < %.0f`, Tolerance.Seconds())
	} else {
		code.line(`    return genuine`)
	}
	return code.String()
}
