import { describe, expect, it } from '@jest/globals';
import { controlIn } from './statements.js';

const kindsIn = (sql: string) =>
  controlIn(sql)
    ?.map(({ kind }) => kind)
    .join();

describe('transaction control in SQL', () => {
  it.each([
    ['begin', ['BEGIN', 'begin;', ' Begin Work ', 'START\nTRANSACTION', '/* a /* b */ */ begin']],
    ['commit', ['COMMIT', 'end', 'END TRANSACTION;', '-- note\ncommit', "commit /*trace='1'*/"]],
    ['rollback', ['ROLLBACK', 'abort', 'rollback work and no chain', ';rollback;;']],
    ['rollback_to', ['ROLLBACK TO a', 'rollback transaction to savepoint "a"', 'rollback to"a"']],
    ['savepoint', ['SAVEPOINT a']],
    ['release', ['release a', 'RELEASE SAVEPOINT "a;commit"']],
    ['set', ['SET app.tenant = 1', 'reset role', "select set_config('a.b', $1, false)"]],
    ['session_lock', ['select pg_advisory_lock(1)', 'SELECT PG_TRY_ADVISORY_LOCK_SHARED($1)']],
    ['set_transaction', ['SET TRANSACTION READ ONLY', 'set local transaction read only']],
    ['two_phase', ["PREPARE TRANSACTION 'a'", "commit prepared 'a'", "rollback prepared 'a'"]],
    ['listen', ['LISTEN news', 'unlisten *']],
    ['other,commit', ["select 'a\\'; commit", "select e'''\\''; commit", 'select 1 as a$b$; end']],
    ['other,commit', ['create function f() returns int begin atomic select 1; end; commit']],
    ['begin,other,commit', ['begin; insert into t values ($$;$$); commit']],
  ])('finds %s', (kinds, spellings) => {
    expect(spellings.map(kindsIn)).toEqual(spellings.map(() => kinds));
  });

  it.each([
    '',
    'select 1; select 2',
    "select '; commit'",
    "select 'it''s; commit'",
    "select E'\\'; commit'",
    'select 1 as "; commit"',
    'select 1 -- ; commit',
    'select 1 /* /* */ ; commit */',
    'do $a$ begin perform $$; commit$$; end $a$',
    'create function f() returns int begin atomic select case when true then 1 end; end',
    'prepare transaction as select 1',
    'set constraints all deferred',
    'select pg_advisory_xact_lock(1)',
    "insert into notes values ('select pg_advisory_lock(1)')",
    "select '; commit",
  ])('finds none in: %s', (sql) => {
    expect(controlIn(sql)).toBeUndefined();
  });

  it.each([
    ['SET LOCAL "App".tenant TO 1', ['app.tenant'], true],
    ["/* tag */ set session time  zone 'UTC'", ['timezone'], false],
    ['set transaction_timeout = 1', ['transaction_timeout'], false],
    ["SELECT set_config('a.b', $1, TRUE), set_config($2, 'x', true)", ['a.b', '$2'], true],
  ])('reads the settings of: %s', (sql, names, isLocal) => {
    expect(controlIn(sql)).toMatchObject([{ kind: 'set', names, isLocal }]);
  });

  it('reads the modes of a transaction', () => {
    expect(
      controlIn('START TRANSACTION ISOLATION LEVEL /**/ SERIALIZABLE, READ ONLY'),
    ).toMatchObject([{ modes: 'isolation level serializable read only' }]);
  });
});
