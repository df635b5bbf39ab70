create table if not exists customers (
  id uuid primary key default gen_random_uuid(),
  token_hash bytea not null unique
);

create table if not exists orders (
  id uuid primary key default gen_random_uuid(),
  customer_id uuid not null references customers,
  item text not null,
  quantity integer not null
);

-- The primary key is the fence: of two transactions with one idempotency key, only one commits.
create table if not exists receipts (
  tenant_id text not null,
  key text not null,
  user_id text not null,
  method text not null,
  path text not null,
  fingerprint text not null,
  status smallint not null,
  payload bytea not null,
  created_at timestamptz not null,
  expires_at timestamptz not null,
  primary key (tenant_id, key, user_id)
);
create index if not exists receipts_by_expiry on receipts (expires_at);
