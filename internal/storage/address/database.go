package address

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Engine is a kind of database. It is also the name of the package under ingest that links its driver.
type Engine string

// The engines.
const (
	PostgreSQL Engine = "postgres"
	MySQL      Engine = "mysql"
	SQLite     Engine = "sqlite"
	SQLServer  Engine = "sqlserver"
)

var servers = map[string]Engine{
	"postgres":   PostgreSQL,
	"postgresql": PostgreSQL,
	"mysql":      MySQL,
	"mariadb":    MySQL,
	"sqlserver":  SQLServer,
}

// SQLitePrefix comes before the path of a database file.
const SQLitePrefix = "sqlite:"

var (
	variable  = regexp.MustCompile(`\$\{\w+\}`)
	secretKey = regexp.MustCompile(`(?i)password|pwd|secret|token`)
	// bareServer matches an address whose only colon before its options is a port's.
	bareServer = regexp.MustCompile(`^[^@/?]*:\d+(/[^@?]*)?\?`)
)

// HasVariable reports whether a text has a ${NAME}.
func HasVariable(text string) bool { return variable.MatchString(text) }

func isVariable(text string) bool { return text != "" && variable.FindString(text) == text }

func isDatabase(location string) bool {
	scheme, _, isAddress := strings.Cut(location, "://")
	return isAddress && servers[scheme] != "" || strings.HasPrefix(location, SQLitePrefix) || isVariable(location)
}

// SQLitePath returns the file that an address names, if it is one of SQLite.
func SQLitePath(location string) (path string, isSQLite bool) {
	path, isSQLite = strings.CutPrefix(location, SQLitePrefix)
	return strings.TrimPrefix(path, "//"), isSQLite
}

// DatabasePlace is the address of a database, with its variables filled in.
type DatabasePlace struct {
	Engine Engine
	User   string
	// Password is a secret, and so may some of Options be.
	Password string
	// Server is HOST or HOST:PORT. It may be empty.
	Server string
	// Path is what follows the server, without its slash, or the file of SQLite.
	Path    string
	Options url.Values
}

// ParseDatabase reads the address of a database. lookup gives the value of each ${NAME}, which is taken as it is, without unescaping.
func ParseDatabase(location string, lookup func(name string) (string, bool)) (DatabasePlace, error) {
	for _, reference := range variable.FindAllString(location, -1) {
		if _, isSet := lookup(nameOf(reference)); !isSet {
			return DatabasePlace{}, fmt.Errorf("the variable %s is not set", nameOf(reference))
		}
	}
	fill := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			value, _ := lookup(nameOf(reference))
			return value
		})
	}
	if isVariable(location) {
		return parseDatabase(fill(location), func(text string) string { return text })
	}
	return parseDatabase(location, fill)
}

func nameOf(reference string) string { return strings.Trim(reference, "${}") }

var errDatabaseForm = errors.New("write postgres://USER@HOST/DATABASE, mysql://USER@HOST/DATABASE, sqlserver://USER@HOST?database=DATABASE or sqlite:PATH")

func parseDatabase(location string, fill func(string) string) (DatabasePlace, error) {
	if path, isSQLite := SQLitePath(location); isSQLite {
		if path == "" {
			return DatabasePlace{}, errDatabaseForm
		}
		return DatabasePlace{Engine: SQLite, Path: fill(path)}, checkPath(path)
	}
	parts := splitDatabase(location)
	server, path, _ := strings.Cut(parts.place, "/")
	place := DatabasePlace{
		Engine:   servers[parts.scheme],
		User:     fill(unescape(parts.user)),
		Password: fill(unescape(parts.password)),
		Server:   fill(server),
		Path:     fill(unescape(path)),
		Options:  url.Values{},
	}
	// A JDBC address has its settings, the password too, behind semicolons.
	if place.Engine == "" || strings.ContainsAny(parts.place, ";= ") {
		return DatabasePlace{}, errDatabaseForm
	}
	for _, option := range parts.options {
		key, value, _ := strings.Cut(option, "=")
		if parts.password != "" && strings.Contains(option, "@") {
			return DatabasePlace{}, errors.New("it is not clear where the password ends: put ${NAME} in its place, and write @ in an option as %40")
		}
		if strings.Contains(value, ";") && !isSecretOption(option) {
			return DatabasePlace{}, errDatabaseForm
		}
		place.Options.Add(unescape(strings.ReplaceAll(key, "+", " ")), fill(unescape(value)))
	}
	return place, nil
}

// checkDatabase goes as far as it can without the variables, which another machine may be the one to have.
func checkDatabase(location string) error {
	if isVariable(location) {
		return nil
	}
	_, err := parseDatabase(location, func(text string) string { return text })
	return err
}

// databaseParts is an address on a server, as it was typed.
type databaseParts struct {
	scheme   string
	user     string
	password string
	place    string
	options  []string
}

func splitDatabase(location string) (parts databaseParts) {
	var account, rest string
	parts.scheme, rest, _ = strings.Cut(location, "://")
	if !bareServer.MatchString(rest) {
		account, rest = cutDatabaseAccount(rest)
	}
	parts.user, parts.password, _ = strings.Cut(account, ":")
	parts.place, rest, _ = strings.Cut(rest, "?")
	parts.options = strings.FieldsFunc(rest, func(r rune) bool { return r == '&' })
	return parts
}

var firstOption = regexp.MustCompile(`\?[\w+% ]+=`)

// cutDatabaseAccount is like cutAccount, but an @ in an option is not the account's.
func cutDatabaseAccount(text string) (account, rest string) {
	end := len(text)
	if option := firstOption.FindStringIndex(text); option != nil {
		before := text[:option[0]]
		if strings.Contains(before, "@") || !strings.Contains(before, ":") {
			end = option[0]
		}
	}
	account, rest, _ = cutAccount(text[:end])
	return account, rest + text[end:]
}

func isSecretOption(option string) bool {
	key, _, _ := strings.Cut(option, "=")
	return secretKey.MatchString(unescape(key))
}

// publicDatabase keeps a ${NAME} that stands for a secret, so that another process can fill it in.
func publicDatabase(location string) string { return withoutSecrets(location, "") }

// WithPasswordVariable returns the address of a database with a variable in place of the password that was typed into it, if there was one.
func WithPasswordVariable(location, name string) string {
	return withoutSecrets(location, "${"+name+"}")
}

func withoutSecrets(location, standIn string) string {
	if _, isSQLite := SQLitePath(location); isSQLite || isVariable(location) {
		return location
	}
	parts := splitDatabase(location)
	account := parts.user
	switch {
	case isVariable(parts.password):
		account += ":" + parts.password
	case parts.password != "" && standIn != "":
		account += ":" + standIn
	}
	if account != "" {
		account += "@"
	}
	options := slices.DeleteFunc(parts.options, func(option string) bool {
		_, value, _ := strings.Cut(option, "=")
		return isSecretOption(option) && !isVariable(value)
	})
	return strings.TrimSuffix(parts.scheme+"://"+account+parts.place+"?"+strings.Join(options, "&"), "?")
}

// URL returns the address with everything escaped, as drivers take it. It has the secrets.
func (p *DatabasePlace) URL() string {
	address := url.URL{Scheme: string(p.Engine), Host: p.Server, Path: "/" + p.Path}
	address.RawQuery = strings.ReplaceAll(p.Options.Encode(), "+", "%20")
	if p.Path == "" && p.Server != "" {
		address.Path = ""
	}
	switch {
	case p.Password != "":
		address.User = url.UserPassword(p.User, p.Password)
	case p.User != "":
		address.User = url.User(p.User)
	}
	return address.String()
}

// Conceal returns a driver's message without any secret of the address.
func (p *DatabasePlace) Conceal(message string) string {
	secrets := []string{p.Password}
	for key, values := range p.Options {
		if secretKey.MatchString(key) {
			secrets = append(secrets, values...)
		}
	}
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		inAccount := strings.TrimPrefix(url.UserPassword("", secret).String(), ":")
		inOption := strings.ReplaceAll(url.QueryEscape(secret), "+", "%20")
		message = strings.NewReplacer(secret, "***", inAccount, "***", inOption, "***").Replace(message)
	}
	return message
}
