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
