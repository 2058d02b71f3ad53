package database

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/storage/address"
)

// session is a connection whose errors are safe to show.
type session struct {
	dialect  *Dialect
	location string
	place    address.DatabasePlace
	conn     Conn
}

func connect(ctx context.Context, location string, zone *time.Location) (*session, error) {
	s := &session{location: address.Public(location)}
	var err error
	s.place, err = address.ParseDatabase(location, os.LookupEnv)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", s.location, err)
	}
	s.dialect = dialects[s.place.Engine]
	if s.dialect == nil {
		return nil, fmt.Errorf(`this program is built without %s: add import _ "github.com/dayfold/dayfold/ingest/%[1]s"`, s.place.Engine)
	}
	s.conn, err = s.dialect.Connect(ctx, &s.place, zone)
	if err != nil {
		return nil, s.failure(ctx, "connecting to", err, s.place.Conceal(err.Error()))
	}
	return s, nil
}

// ErrOptions is for a dialect to wrap around what its driver says about an address.
var ErrOptions = errors.New("the address is not valid")

// failure does not wrap the driver's error, which may have the address in it.
func (s *session) failure(ctx context.Context, doing string, err error, message string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	class := storage.Passing
	if errors.Is(err, ErrOptions) || s.dialect.IsFinal(err) {
		class = storage.Refused
	}
	return &storage.RequestError{Doing: doing, Address: s.location, Class: class, Reason: strings.Join(strings.Fields(message), " ")}
}

func (s *session) describe(ctx context.Context, from Statement) ([]Column, error) {
	columns, err := s.conn.Describe(ctx, from)
	if err != nil {
		return nil, s.failure(ctx, "querying", err, err.Error())
	}
	return columns, nil
}

// read calls take for each row of a statement, and returns its error as it is.
func (s *session) read(ctx context.Context, statement Statement, types []column.Type, take func(*record.Row) error) error {
	var refusal error
	rows := record.NewWriter(types, func(row *record.Row) error {
		refusal = take(row)
		return refusal
	})
	err := s.conn.Read(ctx, statement, rows)
	if err == nil || refusal != nil {
		return refusal
	}
	return s.failure(ctx, "querying", err, err.Error())
}

// share returns another session that sees the same state of the database, or nil if there can be none.
func (s *session) share(ctx context.Context, sharer Sharer) (*session, error) {
	conn, err := sharer.Share(ctx)
	if err != nil {
		return nil, s.failure(ctx, "connecting to", err, s.place.Conceal(err.Error()))
	}
	if conn == nil {
		return nil, nil
	}
	return &session{dialect: s.dialect, location: s.location, place: s.place, conn: conn}, nil
}
