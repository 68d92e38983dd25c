"""Short forms of questions to the trace processor."""
from support import sql

DROPPED = ("select ifnull(sum(extract_arg(arg_set_id, 'debug.count')), 0) from slice "
           "where category = 'utrace.loss'")


def rows(trace, query):
    return [tuple(row.values()) for row in sql(trace, query)[0]]


def value(trace, query):
    [(only,)] = rows(trace, query)
    return only


def count(trace, name):
    return value(trace, f"select count(*) from slice where name = '{name}'")


def tree(trace, table="slice"):
    """The name, start, duration and parent's name of each slice."""
    return rows(trace, f"select s.name, s.ts, s.dur, p.name as parent from {table} s "
                       "left join slice p on p.id = s.parent_id order by s.ts, s.depth, s.name")
