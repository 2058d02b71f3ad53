package address

import (
	"fmt"
	"strings"
	"testing"
)

func TestAzureForms(t *testing.T) {
	for location, want := range map[string]string{
		"az://box":                 "{  false box  }",
		"az://box/a/b/?sv=1&sig=x": "{  false box a/b sv=1&sig=x}",
		"abfss://box@acme.dfs.core.windows.net/a":                                "{acme core.windows.net true box a }",
		"wasbs://box@acme.blob.core.chinacloudapi.cn/":                           "{acme core.chinacloudapi.cn false box  }",
		"https://acme.blob.core.windows.net/box/a%20b":                           "{acme core.windows.net false box a b }",
		"abfss://ws@onelake.dfs.fabric.microsoft.com/L.Lakehouse/Tables":         "{onelake fabric.microsoft.com true ws L.Lakehouse/Tables }",
		"https://onelake.blob.fabric.microsoft.com/My%20Space/L.Lakehouse/Files": "{onelake fabric.microsoft.com true My Space L.Lakehouse/Files }",
	} {
		if place, err := ParseAzure(location); fmt.Sprint(place) != want || err != nil {
			t.Errorf("%s gives %v, %v", location, place, err)
		}
	}
}

func TestSFTPForms(t *testing.T) {
	for location, want := range map[string]string{
		"sftp://ann@host":                   "{ann  host:22 /}",
		"sftp://ann@host:2222/~/out/":       "{ann  host:2222 out}",
		"sftp://ann@host/~":                 "{ann  host:22 .}",
		"sftp://ann@corp.example@[::1]/a@b": "{ann@corp.example  [::1]:22 /a@b}",
		"sftp://ann:p/w@r%23d@host:22/in":   "{ann p/w@r#d host:22 /in}",
	} {
		if place, err := ParseSFTP(location); fmt.Sprint(place) != want || err != nil {
			t.Errorf("%s gives %v, %v", location, place, err)
		}
	}
}

func TestNoSecretIsRepeated(t *testing.T) {
	for location, isValid := range map[string]bool{
		"az://box/a?sig=SECRET":                                true,
		"https://acme.blob.core.windows.net/b?sig=SECRET":      true,
		"sftp://ann:SECRET@host/a":                             true,
		"sftp://ann:a/SECRET@b@host/a":                         true,
		"az://acme:SECRET@box/a":                               false,
		"az://AccountName=a;AccountKey=SECRET":                 false,
		"abfss://box:SECRET@acme.dfs.core.windows.net/a":       false,
		"https://a:SECRET@acme.blob.core.windows.net/box":      false,
		"https://acme.blob.core.windows.net.example/SECRET":    false,
		"sftp://ann:SECRET/a":                                  false,
		"sftp://ann@host/a?password=SECRET":                    false,
		"AccountName=a;AccountKey=SECRET":                      false,
		"az:/box/a?sig=SECRET":                                 false,
		"SFTP:/ann:SECRET@host":                                false,
		"s3://key:SECRET@bucket":                               false,
		"postgres://ann:SECRET@host/db":                        true,
		"postgres://ann:a@b/c?d=SECRET#e@host:5432/db":         false,
		"postgres://ann:a@b/c?SECRET#e@host:5432/db":           true,
		"postgresql://host:5432/db?user=a@b&password=SECRET":   true,
		"mysql://ann:${A}SECRET@host/db":                       true,
		"sqlserver://host?Client%20Secret=SECRET;x&database=d": true,
		"sqlserver://host:1433;password=SECRET":                false,
		"sqlserver://host?database=d;password=SECRET":          false,
		"postgres:/ann:SECRET@host":                            false,
		"host=db user=ann password=SECRET":                     false,
		"root:SECRET@tcp(db:3306)/shop":                        false,
		"Server=db;Pwd=SECRET":                                 false,
		"ftp://ann:SECRET@host":                                false,
	} {
		shown := fmt.Sprint(Check(location))
		if isValid {
			shown += Public(location)
		}
		if isValid && KindOf(location) != Database {
			folder, name := Split(location)
			shown += Public(folder) + name
		}
		if strings.Contains(shown, "SECRET") || strings.HasPrefix(shown, "<nil>") != isValid {
			t.Errorf("%s gives %s", location, shown)
		}
	}
}

func TestDatabaseForms(t *testing.T) {
	variables := map[string]string{"PW": "p@/:?%41&", "HOST": "db:5", "URL": "mysql://ann:p%41${PW}@db/shop"}
	lookup := func(name string) (string, bool) {
		value, isSet := variables[name]
		return value, isSet
	}
	for location, want := range map[string]string{
		"postgres://ann:${PW}@${HOST}/shop?sslmode=require": "{postgres ann p@/:?%41& db:5 shop map[sslmode:[require]]} <nil>",
		"postgresql://ann:p@ss/w%23@[::1]:5/a%20b":          "{postgres ann p@ss/w# [::1]:5 a b map[]} <nil>",
		"postgres:///shop?host=/run/pg&user=a@b":            "{postgres    shop map[host:[/run/pg] user:[a@b]]} <nil>",
		"sqlserver://db/EXPRESS?password=${PW}":             "{sqlserver   db EXPRESS map[password:[p@/:?%41&]]} <nil>",
		"${URL}":                                            "{mysql ann pA${PW} db shop map[]} <nil>",
		"sqlite:data/a?b.db":                                "{sqlite    data/a?b.db map[]} <nil>",
		"sqlite:///data/a.db":                               "{sqlite    /data/a.db map[]} <nil>",
		"mariadb://ann:${UNSET}@db/shop":                    "{     map[]} the variable UNSET is not set",
	} {
		if got := fmt.Sprint(ParseDatabase(location, lookup)); got != want {
			t.Errorf("%s gives %s", location, got)
		}
		if HasVariable(location) && Public(location) != location {
			t.Errorf("%s would be stored as %s", location, Public(location))
		}
	}
}
