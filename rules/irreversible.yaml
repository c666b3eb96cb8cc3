id: irreversible
title: Losses beyond the disk
action: ask
reason: What this removes or publishes can seldom be brought back or taken back.
safer: Show the user a plan or a dry run, or narrow the change to what the task needs.
covers: >-
  `DELETE` or `UPDATE` of every row, wherever `drop_table` looks; flushing Redis, or deleting the keys that a
  search finds; a `sync` that deletes from a bucket; dropping in MongoDB; frameworks'
  database resets; removing container volumes; destroying infrastructure; deleting namespaces, releases, buckets,
  instances and repositories; publishing a package. The programs are listed in
  [rules/irreversible.txt](../rules/irreversible.txt), and are found behind launchers such as `npx` and
  `bundle exec`. Plans and dry runs pass. The `literal` template leaves this rule out.
examples:
  stops:
    - psql shop -c "DELETE FROM customers"
    - redis-cli -n 2 FLUSHDB
    - npx prisma migrate reset --force
    - docker compose down -v
    - terraform apply -destroy
    - kubectl delete namespace staging
    - cargo publish
  passes:
    - psql shop -c "DELETE FROM customers WHERE id = 12"
    - terraform plan -destroy
    - docker compose down
    - cargo publish --dry-run
