package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"

	"github.com/dayfold/dayfold/cmd/internal/cli"
	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/tabletest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"dayfold": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("DAYFOLD_SETTLE", "0")
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			example, err := os.ReadFile("../../config.example.toml")
			if err == nil {
				err = os.WriteFile(filepath.Join(env.WorkDir, "example.toml"), example, 0o666)
			}
			if err == nil {
				err = os.CopyFS(filepath.Join(env.WorkDir, "fixtures"), os.DirFS("../../fixtures"))
			}
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// rows OUTPUT TABLE prints a table.
			"rows": func(script *testscript.TestScript, _ bool, args []string) {
				table, err := tabletest.Read(t.Context(), script.MkAbs(args[0]), args[1])
				script.Check(err)
				fmt.Fprintln(script.Stdout(), table.Columns, table.Rows)
			},
			// exits CODE ARGUMENTS runs dayfold, and expects that exit code.
			"exits": func(script *testscript.TestScript, _ bool, args []string) {
				if err := script.Exec("dayfold", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
					script.Fatalf("got %v, want exit code %s", err, args[0])
				}
			},
		},
	})
}

func TestTheReferenceIsComplete(t *testing.T) {
	text, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	expect := func(term string) {
		if !strings.Contains(string(text), "`"+term+"`") {
			t.Errorf("docs/reference.md lacks %s", term)
		}
	}
	keys := map[string]bool{"output": true, "timezone": true}
	for _, key := range config.Keys() {
		keys[key.Flag()] = key.Help != "" || keys[key.Flag()]
		expect(strings.ReplaceAll(key.Flag(), "-", "_"))
	}
	for _, cmd := range cli.Dayfold().Commands() {
		expect(cmd.Name())
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !keys[flag.Name] {
				expect("--" + flag.Name)
			}
		})
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, _ := os.ReadFile(page)
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
