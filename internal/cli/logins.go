package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// savedLogin is what `hookgov login` keeps for one server, in a file that only its user can read.
type savedLogin struct {
	Token     string    `json:"token"`
	Name      string    `json:"name"`
	Role      string    `json:"role"`
	ExpiresAt time.Time `json:"expires_at"`
}

func loginFile(server string) (string, error) {
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "hookgov", "logins", url.QueryEscape(server)+".json"), err
}

// loginTo is zero if there is none.
func loginTo(server string) (saved savedLogin, err error) {
	path, err := loginFile(server)
	if err != nil {
		return saved, nil //nolint:nilerr // a user with no home, as in a container, has none
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return saved, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	if err != nil {
		return saved, fmt.Errorf("cannot read the sign-in in %s; delete that file, and run: hookgov login", path)
	}
	return saved, nil
}

// saveLogin forgets it, if it is given the zero one.
func saveLogin(server string, login savedLogin) error {
	path, err := loginFile(server)
	if err != nil {
		return fmt.Errorf("there is nowhere to keep the token: %w", err)
	}
	if login.Token == "" {
		return os.Remove(path)
	}
	text, err := json.Marshal(login)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
