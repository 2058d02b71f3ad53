// Package address reads the places that users name: a folder, an address in S3, Azure or on an SFTP server, or a database.
//
// It does no I/O, and imports no SDK. No error of its own repeats an address, which may hold a secret.
package address

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// Kind says which back end an address needs.
type Kind string

// The kinds.
const (
	Disk     Kind = "disk"
	S3       Kind = "s3"
	Azure    Kind = "azure"
	SFTP     Kind = "sftp"
	Database Kind = "database"
	Unknown  Kind = ""
)

var schemes = map[string]Kind{"s3": S3, "sftp": SFTP, "az": Azure, "abfs": Azure, "abfss": Azure, "wasb": Azure, "wasbs": Azure, "https": Azure}

var connectionSecret = regexp.MustCompile(`AccountKey=|SharedAccessSignature=|(?i:(^|[ ;])(password|pwd) ?=)|^[\w.-]{2,}:.*@((tcp|unix)\(|/)`)

// KindOf does not check the rest of an address.
func KindOf(location string) Kind {
	if isDatabase(location) {
		return Database
	}
	if scheme, _, isAddress := strings.Cut(location, "://"); isAddress {
		return schemes[scheme]
	}
	// Neither a mistyped address nor a connection string may pass for a folder: the table would stay on this machine.
	scheme, _, hasColon := strings.Cut(strings.ToLower(location), ":")
	isMistyped := hasColon && (schemes[scheme] != Unknown || servers[scheme] != "")
	if isMistyped || connectionSecret.MatchString(location) {
		return Unknown
	}
	return Disk
}

// IsRemote reports whether a location is anything but a folder's path.
func IsRemote(location string) bool { return KindOf(location) != Disk }

// Check returns what is wrong with a location that is to be read.
func Check(location string) (err error) {
	switch KindOf(location) {
	case Disk:
		return checkPath(location)
	case S3:
		bucket, _, _ := strings.Cut(strings.TrimPrefix(location, "s3://"), "/")
		if bucket == "" || strings.ContainsAny(bucket, ":@?") || strings.Contains(location, "X-Amz-") {
			return errors.New("write s3://bucket/prefix, and give credentials through the AWS environment or profile")
		}
	case Azure:
		_, err = ParseAzure(location)
	case SFTP:
		_, err = ParseSFTP(location)
	case Database:
		err = checkDatabase(location)
	case Unknown:
		err = errors.New("give a folder, s3://bucket/prefix, sftp://user@host/path, an Azure address such as az://container/path, " +
			"or a database such as postgres://user@host/name")
	}
	return err
}

func checkPath(path string) error {
	switch {
	case path == "":
		return errors.New("give a folder, or an address such as s3://bucket/prefix or az://container/path")
	case strings.ContainsAny(path, "\b\t\n\f\r"):
		return errors.New(`the path has a control character: in double quotes, \n and \t are those. Write it in single quotes, as in 'C:\new\table'`)
	}
	return nil
}

// CheckOutput is like [Check] for a location that is to hold tables.
func CheckOutput(location string) error {
	if KindOf(location) == SFTP {
		return errors.New("an SFTP server can only be a source")
	}
	return CheckFiles(location)
}

// CheckFiles is like [Check] for a location that has to hold files.
func CheckFiles(location string) error {
	if KindOf(location) == Database {
		return errors.New("a database can only be a table's source")
	}
	return Check(location)
}

// Public returns a location without its password or signature, as it may be shown and stored.
func Public(location string) string {
	scheme, rest, _ := strings.Cut(location, "://")
	switch KindOf(location) {
	case Azure:
		location, _, _ = strings.Cut(location, "?")
	case Database:
		return publicDatabase(location)
	case SFTP:
		if account, server, hasAccount := cutAccount(rest); hasAccount {
			user, _, _ := strings.Cut(account, ":")
			return scheme + "://" + user + "@" + server
		}
	default:
	}
	return location
}

// Split divides the address of a file into that of its folder, which keeps any secret, and its name.
func Split(location string) (folder, name string) {
	var query string
	if at := strings.IndexByte(location, '?'); at >= 0 && KindOf(location) == Azure {
		location, query = location[:at], location[at:]
	}
	end := strings.LastIndexByte(location, '/') + 1
	name = location[end:]
	if strings.HasPrefix(location, "https://") {
		name = unescape(name)
	}
	return location[:end] + query, name
}

// unescape leaves a text as it is unless it is validly escaped.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
