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
    ['savepoint', ['SAVEPOINT a', 'release a', 'RELEASE SAVEPOINT "a;commit"']],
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
    'set transaction_timeout = 1',
    "select '; commit",
  ])('finds none in: %s', (sql) => {
    expect(controlIn(sql)).toBeUndefined();
  });

  it('reads the modes of a transaction', () => {
    expect(
      controlIn('START TRANSACTION ISOLATION LEVEL /**/ SERIALIZABLE, READ ONLY'),
    ).toMatchObject([{ modes: 'isolation level serializable read only' }]);
  });
});
