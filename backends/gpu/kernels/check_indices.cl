/* Items that race for the record all write the same limit, and any of their indices will do. */
KERNEL check_indices(BUFFER(indices), BUFFER(record), launch_header header, index_args args)
{
    if (GLOBAL_ITEM >= args.count)
        return;
    i64 index = INTEGERS(OPEN(indices, 0))[GLOBAL_ITEM];
    GLOBAL bad_index *record = (GLOBAL bad_index *)OPEN(record, 1).data;
    if ((index >= 0 && index < args.limit) || (args.are_labels && index == args.ignored) ||
        record->is_set)
        return;
    record->index = index;
    record->limit = args.limit;
    record->is_label = args.are_labels;
    record->is_set = 1;
}
