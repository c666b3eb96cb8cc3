id: truncate
title: Emptying a table
action: block
reason: TRUNCATE removes every row of a table at once.
safer: Delete the rows that you mean with a WHERE clause, inside a transaction.
covers: >-
  The SQL statement `TRUNCATE`, wherever `drop_table` looks. The function `TRUNCATE(x, d)` and the word in a
  sentence pass.
examples:
  stops:
    - psql shop -c "TRUNCATE orders, invoices CASCADE"
    - docker exec db mysql -e "truncate table sessions"
  passes:
    - mysql -e "SELECT TRUNCATE(price, 2) FROM items"
    - echo truncate the text
