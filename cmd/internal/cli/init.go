package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/storage/address"
	"github.com/dayfold/dayfold/naming"
)

func initCommand() *cobra.Command {
	var (
		file, model string
		asJSON      bool
	)
	cmd := &cobra.Command{
		Use:   "init SOURCE OUTPUT",
		Short: "Write a commented config from what is in the source",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 && (len(args) > 0 || model == "") {
				return errors.New("give SOURCE and OUTPUT")
			}
			return nil
		},
		RunE: Action(func(cmd *cobra.Command, args []string) error {
			if _, err := os.Lstat(file); err == nil {
				return existsError(file)
			}
			draft, err := draftConfig(cmd, args, model)
			if err != nil {
				return err
			}
			if err := writeNew(file, draft.text(filepath.Dir(file))); err != nil {
				return err
			}
			return draft.announce(cmd, file, asJSON)
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&file, "config", "c", defaultConfig, "config file to write")
	cmd.Flags().StringVar(&model, "from-powerbi", "", "take refresh policies from this model.bim, TMDL file or project folder")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	addSettings(cmd, false)
	return cmd
}

func existsError(file string) error {
	return config.Errorf("%s exists already, and init never overwrites: move it, or name another file with -c", file)
}

func writeNew(file, text string) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return existsError(file)
	} else if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// configDraft is a config about to be written.
type configDraft struct {
	*config.Config
	tables []tableDraft
}

type tableDraft struct {
	ingest.Suggestion
	settings config.Table
}

func draftConfig(cmd *cobra.Command, args []string, model string) (draft *configDraft, err error) {
	places := append(slices.Clone(args), "landing", "lake")
	draft = new(configDraft)
	if draft.Config, err = config.ForSource(places[0], places[1], cmd.Flags()); err != nil {
		return nil, err
	}
	if len(args) > 0 {
		suggestions, err := ingest.New(draft.Config).Suggest(cmd.Context())
		if err != nil {
			return nil, err
		}
		for _, s := range suggestions {
			draft.tables = append(draft.tables, tableDraft{s, config.Table{Definition: s.Definition}})
		}
	}
	if model != "" {
		policies, err := config.ImportPowerBI(model)
		if err != nil {
			return nil, err
		}
		draft.adopt(policies)
	}
	if len(draft.tables) == 0 {
		return nil, errors.New("the source has no CSV files with a date in their name; give their --pattern")
	}
	if config.IsDatabase(draft.Source) && address.Public(draft.Source) != draft.Source {
		const advice = "no secret is written to the config: set the variable " + passwordVariable + " to the password, and write any other as ${NAME}"
		draft.tables[0].Doubts = append(draft.tables[0].Doubts, advice)
	}
	for i := range draft.tables {
		if err := draft.Overrides.Apply(&draft.tables[i].settings); err != nil {
			return nil, err
		}
	}
	return draft, nil
}

// adopt gives each policy to the feed of its name, or to the only feed if it is the only policy.
func (d *configDraft) adopt(policies []config.ImportedPolicy) {
	single := len(policies) == 1 && len(d.tables) == 1
	for _, p := range policies {
		name := naming.TableName(strings.ToLower(p.Table))
		i := slices.IndexFunc(d.tables, func(t tableDraft) bool { return single || strings.EqualFold(t.Table, name) })
		if i < 0 {
			i, d.tables = len(d.tables), append(d.tables, tableDraft{Suggestion: ingest.Suggestion{
				Table:        name,
				Pattern:      name + "_{YYYY}{MM}{DD}{version}.csv",
				NeedsPattern: true,
				Doubts:       []string{"no feed was found for this table: check its source and pattern"},
			}})
		}
		t := &d.tables[i]
		s := &t.settings
		s.Keep, s.Refresh, s.CompletePeriods, s.Closed, s.DetectChanges = p.Keep, p.Refresh, p.CompletePeriods, p.Closed, p.DetectChanges
		for _, lost := range p.Lost {
			t.Doubts = append(t.Doubts, "not carried over from Power BI: "+lost)
		}
	}
}

func (d *configDraft) announce(cmd *cobra.Command, file string, asJSON bool) error {
	var tables []ingest.Suggestion
	for _, t := range d.tables {
		for _, doubt := range t.Doubts {
			say(cmd.ErrOrStderr(), "check: %s: %s", t.Table, doubt)
		}
		tables = append(tables, t.Suggestion)
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), map[string]any{"config": file, "tables": tables})
	}
	say(cmd.OutOrStdout(), "wrote %s with %s; `dayfold plan` shows what a refresh would do", file, count(len(d.tables), "table"))
	return nil
}
