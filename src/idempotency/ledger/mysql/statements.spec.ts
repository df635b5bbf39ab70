import { describe, expect, it } from '@jest/globals';
import { isPlainlyData, statementsIn, tableInsertedBy, tablesLockedBy } from './statements.js';

const kindsIn = (sql: string) =>
  statementsIn(sql)
    .map(({ kind }) => kind)
    .join();

describe("MySQL's statements", () => {
  it.each([
    [
      'begin',
      [
        'BEGIN',
        'begin work;',
        '# note\nSTART\nTRANSACTION READ ONLY',
        '/*!50000 start transaction',
      ],
    ],
    ['commit', ['COMMIT', '-- note\ncommit work and no chain', "commit /*trace='1'*/"]],
    ['rollback', ['ROLLBACK', ';rollback and chain;;']],
    ['rollback_to', ['ROLLBACK TO a', 'rollback work to savepoint `a b`', 'rollback to`a`']],
    ['savepoint', ['SAVEPOINT a']],
    ['release', ['RELEASE SAVEPOINT `a;commit`']],
    [
      'set_transaction',
      ['SET TRANSACTION READ ONLY', 'set session transaction isolation level serializable'],
    ],
    ['set', ['SET @a = 1', "set names 'utf8mb4'", "set @note = 'autocommit'"]],
    ['session_lock', ["select GET_LOCK('a', 1)", "do get_lock ('a', 1)"]],
    [
      'read',
      [
        "select '; commit'",
        "select 'it\\'s; commit'",
        'select "a"";commit" # ; commit',
        '(select `update` from t)',
      ],
    ],
    [
      'write',
      ['select * from t for  update', 'with a as (select 1) delete from t', 'REPLACE t values (1)'],
    ],
    ['temporary', ['create temporary table t (n int)', 'drop temporary table t']],
    [
      'outside',
      [
        'truncate t',
        '/* a */ CREATE TABLE t (n int)',
        'lock tables t write',
        'set @@AUTOCOMMIT = 1',
      ],
    ],
    [
      'outside',
      ['commit release', 'begin not atomic', '/*!40101 alter table t force */', 'execute prepared'],
    ],
    ['read,commit', ['select 1--1; commit', "select 'a\\\\'; commit"]],
  ])('include %s', (kinds, spellings) => {
    expect(spellings.map(kindsIn)).toEqual(spellings.map(() => kinds));
  });

  it('are plainly data only one at a time, and without a lock of the session', () => {
    const queries = ['select 1;', 'select 1; commit', "select get_lock('a', 1)", 'begin'];
    expect(queries.map(isPlainlyData)).toEqual([true, false, false, false]);
  });

  it('name the tables that they lock and insert into', () => {
    const [locking, reading, insert] = statementsIn(
      'SELECT * FROM `shop`.`seats` `s` JOIN rooms r FOR UPDATE; select * from seats; INSERT IGNORE INTO `seats`(n) VALUES (1)',
    );
    expect([tablesLockedBy(locking), tablesLockedBy(reading)]).toEqual([['seats', 'rooms'], []]);
    expect(tableInsertedBy(insert)).toBe('seats');
  });
});
