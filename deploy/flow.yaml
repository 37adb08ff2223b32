# The service's workspace. /usr/share/doc/flowvm/docs/configuration.md has every key.
store: /var/lib/flowvm/store.db
# Named here so that it stays the same if the store moves to PostgreSQL.
key: /var/lib/flowvm/store.db.key
