package cli

import (
	_ "embed"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
)

// helpText has a section for each command, which begins "== hookgov <command>".
//
//go:embed help.txt
var helpText string

// addDetailedHelp gives each command its section of helpText.
func addDetailedHelp(parser *kong.Kong) error {
	sections := map[string]string{}
	for section := range strings.SplitSeq(helpText, "== hookgov") {
		path, text, _ := strings.Cut(section, "\n")
		sections[strings.TrimSpace(path)] = text
	}
	var visit func(*kong.Node)
	visit = func(node *kong.Node) {
		if node.Detail == "" {
			node.Detail = sections[nodePath(node)]
		}
		for _, child := range node.Children {
			visit(child)
		}
	}
	visit(parser.Model.Node)
	return nil
}

// predictors complete the values whose field has the tag predictor:"<name>".
var predictors = map[string]complete.Predictor{
	"file":     complete.PredictFiles("*"),
	"dir":      complete.PredictDirs("*"),
	"priority": complete.PredictSet(choices(priorityUnset)...),
	"status":   complete.PredictSet(choices(statusUnset)...),
	"role":     complete.PredictSet(choices(roleUnset)...),
	"shell":    complete.PredictSet("bash", "zsh", "fish"),
}

type completionCmd struct {
	Shell string `arg:"" predictor:"shell" help:"bash, zsh or fish."`
}

func (cmd *completionCmd) Run(con *console) error {
	binary, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program's path: %w", err)
	}
	// Quoted twice, because the shell stores the command as text and runs that.
	stored := shellQuote(shellQuote(binary))
	switch strings.ToLower(cmd.Shell) {
	case "bash":
		con.printf("complete -C %s hookgov", stored)
	case "zsh":
		con.printf("(( $+functions[compdef] )) || { autoload -U compinit && compinit }; autoload -U +X bashcompinit && bashcompinit && complete -C %s hookgov", stored)
	case "fish":
		con.printf(`function __hookgov_complete; set -lx COMP_LINE (commandline -cp); %s; end; complete -f -c hookgov -a '(__hookgov_complete)'`, shellQuote(binary))
	default:
		return fmt.Errorf("there is no completion for %q; use bash, zsh or fish", cmd.Shell)
	}
	return nil
}

var plainWord = regexp.MustCompile(`^[\w./:@=+-]+$`)

// shellQuote makes text one word of a command that is printed to be pasted.
func shellQuote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
