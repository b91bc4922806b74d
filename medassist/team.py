"""The released names of `process_group`'s functions."""

from medassist import process_group

joined, rank, size = process_group.joined, process_group.rank, process_group.world_size
leads, share, leaders = process_group.is_main, process_group.shard, process_group.broadcast
gathered, add_up = process_group.gather, process_group.all_reduce
