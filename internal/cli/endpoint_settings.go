package cli

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// endpointFlags are the settings of create and update.
type endpointFlags struct {
	// Plugins has every flag, in the order of the help. declare fills it in.
	kong.Plugins
	// single has the flag of each setting that is one value, which is nil unless it was given.
	single      map[string]reflect.Value
	vouching    vouchingFlag
	credentials credentialFlags
	budgets     budgetsFlag
}

type vouchingFlag struct {
	OwnURL bool `help:"Vouch for the URLs of a tenant's endpoint, so that they may reach --allow-own-network."`
}

type budgetsFlag struct {
	Attempts map[string]int32 `mapsep:"," placeholder:"PRIORITY=N" help:"Budgets in place of the policy's, such as critical=8,low=2."`
}

type credentialFlags struct {
	Header       []string       `sep:"none" placeholder:"'NAME: VALUE'" help:"A header for every request. Repeat it for more."`
	HeaderEnv    []string       `sep:"none" placeholder:"NAME=VARIABLE" help:"A header whose value is in an environment variable."`
	Username     string         `placeholder:"NAME" help:"The user for Basic authentication."`
	Password     webhook.Secret `xor:"password" placeholder:"PASSWORD" help:"That user's password. Other users of this machine can see a flag."`
	PasswordFile string         `xor:"password" placeholder:"FILE" predictor:"file" help:"Read the password from a file."`
	PasswordEnv  string         `xor:"password" placeholder:"NAME" help:"Read the password from this environment variable."`
	ClientCert   string         `and:"client" placeholder:"FILE" predictor:"file" help:"A PEM certificate to present to the receiver."`
	ClientKey    string         `and:"client" placeholder:"FILE" predictor:"file" help:"That certificate's PEM key."`
	ReceiverCA   string         `name:"receiver-ca" placeholder:"FILE" predictor:"file" help:"PEM roots to trust for the receiver, in place of the system's."`

	TokenURL         string `name:"oauth2-token-url" and:"oauth2" placeholder:"URL" help:"Get a bearer token here, by OAuth 2 client credentials."`
	ClientID         string `name:"oauth2-client-id" and:"oauth2" placeholder:"ID" help:"That client's ID."`
	ClientSecretFile string `name:"oauth2-client-secret-file" xor:"client-secret" placeholder:"FILE" predictor:"file" help:"Read its secret from a file."`
	ClientSecretEnv  string `name:"oauth2-client-secret-env" xor:"client-secret" placeholder:"NAME" help:"Read its secret from this environment variable."`
	Scope            string `name:"oauth2-scope" placeholder:"SCOPES" help:"The scopes to ask for, with spaces between."`
	Audience         string `name:"oauth2-audience" placeholder:"NAME" help:"The audience to ask for."`
	Resource         string `name:"oauth2-resource" placeholder:"URIS" help:"The resources to ask for, with spaces between."`
}

// declareSettingFlags completes the grammar, before it is read, with the flags that no struct spells out.
func (c *Commands) declareSettingFlags() {
	c.Endpoint.Create.declare()
	c.Endpoint.Update.declare()
}

func (f *endpointFlags) declare() {
	f.single = map[string]reflect.Value{}
	for _, key := range webhook.SettingKeys("url events filter body tenant team profile workflow contacts description headers") {
		if setting, _ := webhook.SettingNamed(key); !setting.Compound {
			holder := reflect.New(reflect.StructOf([]reflect.StructField{flagOf(setting)}))
			f.single[key] = holder.Elem().Field(0)
			f.Plugins = append(f.Plugins, holder.Interface())
		}
		switch key {
		case "url":
			f.Plugins = append(f.Plugins, &f.vouching)
		case "headers":
			f.Plugins = append(f.Plugins, &f.credentials)
		case "attempts":
			f.Plugins = append(f.Plugins, &f.budgets)
		}
	}
}

// flagOf has the type of the setting's field in the API, but one that can be nil.
func flagOf(setting webhook.Setting) reflect.StructField {
	kind := setting.Of(new(v1.Endpoint)).Type()
	if kind.Kind() != reflect.Slice && kind.Kind() != reflect.Pointer {
		kind = reflect.PointerTo(kind)
	}
	tag := fmt.Sprintf("name:%q placeholder:%q help:%q", dashed(setting.Key), setting.Placeholder, setting.Help)
	if setting.Alias != "" {
		tag += fmt.Sprintf(" aliases:%q", setting.Alias)
	}
	if kind == reflect.TypeFor[*bool]() {
		tag += ` negatable:""`
	}
	return reflect.StructField{Name: "Value", Type: kind, Tag: reflect.StructTag(tag)}
}

func dashed(key string) string { return strings.ReplaceAll(key, "_", "-") }

// edit is an endpoint with the fields that flags gave, and the names of those.
type edit struct {
	*v1.Endpoint
	given []string
}

func (f *endpointFlags) edit(name string) (*edit, error) {
	e := &edit{Endpoint: &v1.Endpoint{Name: name}}
	for _, setting := range webhook.Settings {
		if !setting.Compound {
			e.setSingle(setting, f.single[setting.Key])
		}
	}
	login := &f.credentials
	return e, errors.Join(login.setHeaders(e), login.setBasicAuth(e), login.setOAuth2(e), login.setTLS(e), f.budgets.setAttempts(e))
}

func (e *edit) setSingle(setting webhook.Setting, flag reflect.Value) {
	items, isList := flag.Interface().([]string)
	if flag.IsNil() || isList && len(items) == 0 {
		return
	}
	for n, item := range items {
		items[n] = strings.TrimSpace(item)
	}
	field := setting.Of(e.Endpoint)
	if flag.Type() != field.Type() {
		flag = flag.Elem()
	}
	field.Set(flag)
	e.given = append(e.given, setting.Key)
}

func set[T any](e *edit, path string, field *T, value T) {
	*field = value
	e.given = append(e.given, path)
}

func (f *credentialFlags) setHeaders(e *edit) error {
	headers := map[string]string{}
	add := func(name, value string) error {
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		if _, repeated := headers[name]; repeated {
			return fmt.Errorf("the header %s is given twice; give it one value", name)
		}
		headers[name] = strings.TrimSpace(value)
		return nil
	}
	for _, header := range f.Header {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return errors.New("--header has no colon; write it as 'Name: value'")
		}
		if err := add(name, value); err != nil {
			return err
		}
	}
	for _, header := range f.HeaderEnv {
		name, variable, _ := strings.Cut(header, "=")
		if variable == "" {
			return errors.New("--header-env names no variable; write it as Name=VARIABLE")
		}
		value, err := readSecret("header", "", "", variable)
		if err == nil {
			err = add(name, value.Reveal())
		}
		if err != nil {
			return err
		}
	}
	if len(headers) > 0 {
		set(e, "headers", &e.Headers, headers)
	}
	return nil
}

func (f *credentialFlags) setBasicAuth(e *edit) error {
	password, err := readSecret("password", f.Password, f.PasswordFile, f.PasswordEnv)
	switch {
	case err != nil:
		return err
	case password != "" && f.Username == "":
		return errors.New("a password needs its --username")
	case f.Username != "":
		set(e, "basic_auth", &e.BasicAuth, &v1.BasicAuth{Username: f.Username, Password: password.Reveal()})
	}
	return nil
}

func (f *credentialFlags) setOAuth2(e *edit) error {
	secret, err := readSecret("oauth2-client-secret", "", f.ClientSecretFile, f.ClientSecretEnv)
	switch {
	case err != nil:
		return err
	case f.TokenURL == "" && secret == "" && f.Scope == "" && f.Audience == "" && f.Resource == "":
		return nil
	case f.TokenURL == "" || secret == "":
		return errors.New("the OAuth 2 settings are given whole; " +
			"add --oauth2-token-url, --oauth2-client-id, and --oauth2-client-secret-file or -env")
	}
	client := &v1.OAuth2{TokenUrl: f.TokenURL, ClientId: f.ClientID, ClientSecret: secret.Reveal(), Scope: f.Scope, Audience: f.Audience, Resource: f.Resource}
	set(e, "oauth2", &e.Oauth2, client)
	return nil
}

func (f *credentialFlags) setTLS(e *edit) error {
	if f.ClientCert == "" && f.ClientKey == "" && f.ReceiverCA == "" {
		return nil
	}
	cert, certErr := readPEM("--client-cert", f.ClientCert)
	key, keyErr := readPEM("--client-key", f.ClientKey)
	roots, rootsErr := readPEM("--receiver-ca", f.ReceiverCA)
	set(e, "tls", &e.Tls, &v1.Tls{ClientCert: cert, ClientKey: key, Ca: roots})
	return errors.Join(certErr, keyErr, rootsErr)
}

func readPEM(flag, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	text, err := readFile(path, maxCredentialBytes)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	if !strings.Contains(text, "-----BEGIN ") {
		return "", fmt.Errorf("%s: %s is not PEM; give a file with a -----BEGIN line", flag, path)
	}
	return text, nil
}

func (f *budgetsFlag) setAttempts(e *edit) error {
	budgets := map[string]int32{}
	for name, attempts := range f.Attempts {
		priority, err := webhook.ParsePriority(strings.TrimSpace(name))
		if err != nil {
			return fmt.Errorf("--attempts: %w", err)
		}
		budgets[priority.String()] = attempts
	}
	if len(budgets) > 0 {
		set(e, "attempts", &e.Attempts, budgets)
	}
	return nil
}
