id: drop_table
title: Dropping a table
action: block
reason: Dropping a table, a schema or a database destroys its data for good.
safer: Rename the table, or write a migration for the user to review and run.
covers: >-
  `DROP TABLE`, `DROP SCHEMA` and `DROP DATABASE` in an SQL argument or handed to a database client, also inside
  `EXECUTE` and `DO` blocks; `dropdb` and `mysqladmin drop`. A database of SQLite or DuckDB that is in memory,
  among the temporary files, or made by the same script is left alone.
examples:
  stops:
    - psql -c "DROP TABLE invoices"
    - mysql shop -e "select 1; drop/**/table orders"
    - echo 'DROP DATABASE shop;' | sqlite3 shop.db
  passes:
    - psql -c "SELECT * FROM audit WHERE action = 'DROP TABLE'"
    - 'sqlite3 :memory: "CREATE TABLE t (a); DROP TABLE t"'
    - grep -rn "DROP TABLE" migrations
