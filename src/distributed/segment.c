#include "distributed/segment.h"

#include "base/integer.h"
#include "tensor/launch.h"

static span overlap(segment self, span range)
{
    int64_t end = self.start + (self.values ? tensor_numel(self.values) : 0);
    return (span){max_int(self.start, range.start), min_int(end, range.end)};
}

bool segment_overlaps(segment self, span range)
{
    span part = overlap(self, range);
    return part.start < part.end;
}

static amp_tensor *view_of(segment self, span part)
{
    return tensor_slice(self.values, part.start - self.start, part.end - part.start);
}

void segment_copy(segment to, segment from, span range)
{
    span part = overlap(to, overlap(from, range));
    if (part.start >= part.end)
        return;
    amp_scope scope = amp_scope_begin();
    tensor_copy(view_of(to, part), view_of(from, part));
    scope_close(scope);
}

void segment_clear(segment self, span range)
{
    if (!segment_overlaps(self, range))
        return;
    amp_scope scope = amp_scope_begin();
    tensor_fill(view_of(self, overlap(self, range)), 0);
    scope_close(scope);
}
