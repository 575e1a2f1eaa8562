"""The code that differential.py runs under both libraries.

`t` is the library and `F` its nn.functional. Each other name takes the values that `differential`
gives it, in every combination:

    x, y      tensors of each dtype: x is [3, 4], and y is that, a row or one number
    a         a tensor of each dtype and of several shapes, empty ones too
    s, r      Python's and NumPy's numbers;  n  a NumPy array
    d, dims   a dimension; or several, or None;  k  False and True;  dt  a dtype
    i         an index into [3, 4, 2];  how  a loss's reduction
    v, w      floats [2, 3, 4, 4] in each of LAYOUTS;  R(...) new float32
    T(...)    new floats of that shape in `dt`; P(...) from 0 to 1; M(...) a mask
    L(c, ...) labels below c

A name that the code assigns to `out` is its result.
"""


def each(template, names):
    return [template.replace("#", name) for name in names.split()]


def as_function_and_method(arguments, names):
    first, _, rest = arguments.partition(", ")
    return each(f"t.#({arguments})", names) + each(f"{first}.#({rest})", names)


UNARY = "neg abs exp log sqrt rsqrt square sin cos tanh sigmoid relu isnan isinf isfinite clone"
BINARY = "add sub mul div pow eq ne lt le gt ge"
OPERATORS = "+ - * / ** == != < <= > >="
CONVERSIONS = (
    "float double half bfloat16 long int short char byte bool contiguous detach cpu tolist"
)
IMAGES = "F.conv2d(T(2, 3, 4, 4), T(5, 3, 1, 1))"

# Each element of the result is checked with a tolerance at its own size.
ELEMENTWISE = [
    *as_function_and_method("x", UNARY),
    *each("#x", "- ~"),
    "abs(x)",
    *each("F.#(x)", "relu silu gelu sigmoid tanh"),
    "F.gelu(x, approximate='tanh')",
    *each("x.#()", CONVERSIONS),
    *each("x.#(y)", f"{BINARY} maximum minimum max min type_as to equal allclose"),
    *each("t.#(x, s)", BINARY),
    *each("t.#(s, x)", "add sub mul div pow"),
    *each("t.#(s, r)", "add mul div"),
    *each("t.#(x, y)", "maximum minimum equal allclose"),
    *each("x # y", OPERATORS),
    *each("(x > 0) # M(4)", "& |"),
    *each("y # s", OPERATORS),
    *each("s # x", OPERATORS),
    "x == n",  # PyTorch's != gives a plain True, and its other comparisons raise
    *each("x.#(y, alpha=s)", "add sub add_ sub_"),
    *each("x.#(r, alpha=s)", "add sub add_ sub_"),
    "t.where(M(3, 4), x, y)",
    "t.where(M(3, 4), x, s)",
    "t.where(M(3, 4), s, r)",
    "x.where(M(4), y)",
    "t.masked_fill(x, M(3, 4), s)",
    "x.masked_fill(M(4), y)",
    *each("x.#(s)", "clamp clip clamp_ clip_"),
    *each("t.#(x, max=s)", "clamp clip"),
    "x.clamp(s, r)",
    "x.clamp(y)",
    "x.clamp_(max=y)",
    "x.to(dt)",
    "x.to('cpu', dt, copy=k)",
    "t.outer(x[0], y)",
    "x[0].outer(x[1])",
]

IN_PLACE = [
    *each("x.#(y)", "add_ sub_ mul_ div_ pow_ copy_ fill_"),
    *each("x.#(s)", "add_ sub_ mul_ div_ pow_ copy_ fill_"),
    *each("x #= y; out = x", "+ - * / **"),
    *each("out = M(3, 4); out #= M(4)", "& |"),
    *each("x #= s; out = x", "+ - * / **"),
    *each("x #= x; out = x", "+ - * / **"),
    *each("x[1:, ::2] #= s", "+ * **"),
    *each("x.data #= y", "- *"),
    "x.zero_()",
    "x.masked_fill_(M(3, 4), s)",
    "x.masked_fill_(M(4), y)",
    "x.t().mul_(2)",
    "x.view(-1).zero_()",
    "x.view_as(T(4, 3)).zero_()",
    "x.detach().zero_()",
    "x.data = y",
    "out = x.view(-1); x.zero_()",
    "x[x > 0] = s",
    "x[x > 0] *= 2",
    "x[M(3)] = y",
    "x[0], x[1] = x[1], x[0]",
    "x[0] = y[None, None]",
    "x.numpy()[0] = 1",
    "t.as_tensor(n).fill_(1)",
    "t.as_tensor(n, dtype=dt).fill_(1)",
    "t.from_numpy(n).fill_(1)",
    "t.from_dlpack(n).fill_(1)",
    "t.Tensor(n).fill_(1)",
    "t.nn.Parameter(x, requires_grad=False)",
    *each("x.#[0] = s", "T data"),
    "z = x.detach().requires_grad_(); z.grad = x.detach().contiguous(); z.grad *= 2",
    "t.tensor(n).fill_(1).double()",
    *each("F.#(x, inplace=k)", "relu silu"),
    *each("t.nn.#(inplace=k)(x)", "ReLU SiLU"),
    "F.dropout(x, 1.0, inplace=k)",
    "t.nn.Dropout(1.0, inplace=k)(x)",
    "F.dropout(x, 0.5, training=False)",
    "t.nn.init.constant_(x, s)",
    *each("t.nn.init.#(x)", "zeros_ ones_"),
    "x.uniform_(2, 2)",
    "x.normal_(2, 0)",
    "copy.copy(x)",
    "copy.deepcopy(x)",
    "z = x.detach().requires_grad_(); z.grad = z.detach() * 2; out = copy.deepcopy(z).grad",
]

INDEXING = [
    "T(3, 4, 2)[i]",
    "T(3, 4, 2)[i] = s",
    "T(3, 4, 2)[i] = y",
    "z = T(3, 4, 2); z[i] = T(*z[i].shape); out = z",
    "z = T(3, 4, 2); z[i] += 1; out = z",
    "a[a > 0]",
    "a[a > 0] = 5",
    "t.gather(x, d, L(3, 2, 3))",
    "x.gather(1, L(4, 3, 7) - int(k))",
    "x.gather(0, L(3 + k, 5, 4))",
    "a.gather(d, t.zeros_like(a).long())",
    "F.embedding(L(3, 2, 5), x)",
    "F.embedding(L(3, 2, 5), x, d)",
    "list(a)",
]

SHAPES = [
    *as_function_and_method("a", "t flatten squeeze numel is_floating_point tril triu unbind"),
    *as_function_and_method("a, d", "flatten squeeze unsqueeze tril triu unbind"),
    *as_function_and_method("a, (-1,)", "reshape"),
    *as_function_and_method("a, 0, d", "transpose"),
    *as_function_and_method("a, (2, 0, 1)", "permute"),
    *as_function_and_method("a, d, -2, 1", "narrow"),
    *as_function_and_method("a, 2, d", "split chunk"),
    *each("a.#", "T shape ndim is_cuda is_leaf requires_grad grad data"),
    *each("a.#()", "dim size nelement element_size is_contiguous item"),
    "x.stride()",
    *each("#(a)", "len bool int float t.is_tensor t.Tensor"),
    *each("t.#([x, y], d)", "cat stack"),
    *each("t.#([a, a], d)", "cat stack"),
    *each("a.#(2, 3, 4)", "expand repeat"),
    *each("y.#(x)", "expand_as reshape_as view_as"),
    *each("#(x[0])", "sum max"),
    "s in x[0]",
    "f'{x[0, 0]:.2f}' == f'{x[0, 0].item():.2f}'",
    "a.size(d)",
    "a.squeeze(dims)",
    "a.view(-1, 2)",
    "x.split([1, 3], 1)",
    "x.detach().requires_grad_(k)",
    "t.Tensor(a.shape[:2]).zero_()",
]

CREATION = [
    *each("t.#(s)", "tensor as_tensor"),
    *each("t.#([s, r])", "tensor as_tensor Tensor"),
    *each("t.#([s, 1], dtype=dt)", "tensor as_tensor"),
    *each("t.#(x, dtype=dt)", "tensor as_tensor zeros_like ones_like"),
    *each("t.#(2, 3, dtype=dt)", "zeros ones eye"),
    *each("t.#(2, 3, dtype=dt).zero_()", "empty rand randn"),
    *each("t.#(a).zero_()", "empty_like rand_like randn_like"),
    "t.tensor(n, dtype=dt)",
    "t.tensor([y, y])",
    "t.full((2,), s)",
    "t.full((2,), s, dtype=dt)",
    "t.full_like(x, s)",
    "t.full((2,), y.detach())",
    "t.eye(d)",
    "t.arange(d)",
    "t.arange(d, 5, 0.3)",
    "t.arange(0.5, d, dtype=dt)",
    "t.arange(-2.5, 3, 1.5, dtype=dt)",
    "t.arange(7, d, -2, dtype=dt)",
    "t.arange(2**53, 2**53 + 3)",
    "t.randint(d, d + 1, (2,), dtype=dt)",
    "t.randperm(5).sum()",
    "t.multinomial(t.eye(3, dtype=dt), 1, k)",
    "t.eye(3)[1].multinomial(4, True)",
]

# These sum, so their tolerance is at the size of the largest element, and of the terms.
SUMS = [
    *as_function_and_method("a", "sum mean max min argmax argmin any all norm var std"),
    *each("a.#(dims, keepdim=k)", "sum mean amax amin any all"),
    *each("a.#(d, keepdim=k)", "var std"),
    *each("a.#((0, -1), keepdim=k)", "var std"),
    *each("t.#(a, d, keepdim=k)", "max min amax amin argmax argmin"),
    *each("a.#(d, dtype=dt)", "mean softmax log_softmax"),
    "T(3, 4).sum(d, dtype=y.dtype)",
    *each("t.#(a, d)", "softmax log_softmax"),
    *each("F.#(a, dim=d)", "softmax log_softmax"),
    *each("x.#(d, k)", "var std"),
    *each("x.#(1, correction=d)", "var std"),
    *each("a.norm(#, dims, k)", "1 2 3 0.5 t.inf"),
    "t.topk(a, 2, d, k).values.detach()",
    "(T(2, 3) + t.tensor([[40, 0, 30], [10, 50, 20]])).topk(2, d, k)",
    *each("t.#(x, y.t())", "matmul mm"),
    *each("x.#(x.t())", "matmul mm"),
    "a @ T(4, 2)",
    "x @= x.t(); out = x",
    "T(2, 1, 3, 4) @ T(3, 4, 2)",
    "t.bmm(T(2, 3, 4), T(2, 4, 2))",
    "T(2, 3, 0).bmm(T(2, 0, 2))",
    "F.linear(a, T(5, 4), T(5))",
    "F.layer_norm(a, (4,), T(4), T(4))",
    "F.layer_norm(x, (3, 4))",
    "F.rms_norm(a, (4,), T(4))",
    "F.batch_norm(T(5, 3, 2), T(3).detach(), P(3).detach(), T(3), T(3), k)",
    "F.conv2d(T(2, 2, 5, 4), T(4, 1, 2, 3), T(4), 2, 1, groups=2)",
    f"{IMAGES}.view(2, -1)",
    *each("F.#(a[None], 2, padding=1, ceil_mode=k)", "max_pool2d avg_pool2d"),
    "F.scaled_dot_product_attention(T(2, 3, 4), T(2, 5, 4), T(2, 5, 2), is_causal=k)",
    "F.scaled_dot_product_attention(T(2, 3, 4), T(2, 5, 4), T(2, 5, 2), M(3, 5), scale=0.5)",
    "F.mse_loss(x, y, reduction=how)",
    *each("F.#(x, L(4, 3), reduction=how, ignore_index=d)", "cross_entropy nll_loss"),
    *each("F.#(T(4), L(4), P(4).detach(), reduction=how)", "cross_entropy nll_loss"),
    *each(
        "t.nn.#(P(3).detach(), reduction=how, ignore_index=d)(T(4, 3, 2), L(3, 4, 2))",
        "CrossEntropyLoss NLLLoss",
    ),
    "F.cross_entropy(T(6, 3, 2), L(3, 6, 2), P(3).detach() if k else None, reduction=how,"
    " ignore_index=d, label_smoothing=0.25)",
    "F.linear_cross_entropy(T(5, 4), T(3, 4), L(3, 5), weight=P(3).detach(), reduction=how)",
    "F.binary_cross_entropy(P(3, 4), P(3, 4), reduction=how)",
    "t.nn.BCELoss(P(4).detach(), reduction=how)(P(3, 4), P(3, 4))",
    "F.binary_cross_entropy_with_logits(T(3, 4) * 40, P(3, 4), reduction=how)",
    "t.nn.BCEWithLogitsLoss(P(3, 1).detach() if k else None, reduction=how,"
    " pos_weight=P(4).detach() * 4)(T(3, 4), P(3, 4))",
]

# Strides decide what is a view, so each result is followed by calls that depend on them.
RESULTS = [
    *["v", "v * 2", "v + w", "v > w", "v.exp()", "v.double()", "v.clone()", "v * w[0, :, :1, :1]"],
    *["t.where(v > 0, w, v)", "v.masked_fill(w > 0, 1)", "v.clamp(0, 1)", "v.rsqrt()", "v.isinf()"],
    *["F.dropout(v, 1.0)", "t.zeros_like(v)", "t.tensor(v)", "v.contiguous()", "v.softmax(1)"],
    *["t.cat([v, w], 1)", "t.stack([v, w])", "v.tril()", "v.repeat(1, 2, 1, 1)", "v.sum(0)"],
    *["v[[1, 0]]", "v[:, [2, 0]]", "v[..., [1, 0]]", "v[0]", "v[:, 1:]", "v.permute(0, 2, 3, 1)"],
    *["F.conv2d(v, R(5, 3, 1, 1))", "F.conv2d(v[0], R(5, 3, 1, 1))", "F.conv2d(v, w)", "v @ w"],
    *["F.max_pool2d(v, 2)", "F.avg_pool2d(v, 2)", "F.batch_norm(v, None, None, training=True)"],
    *["F.layer_norm(v, (4,))", "F.rms_norm(v, (4,))", "F.linear(v, R(2, 4))", "v.max(1).values"],
    *["F.mse_loss(v, w, reduction='none')", "F.scaled_dot_product_attention(v, w, w)"],
    *["F.binary_cross_entropy_with_logits(v, w, reduction='none')", "v.topk(2, 1).values"],
    *["F.binary_cross_entropy(v.sigmoid(), w.sigmoid(), reduction='none')", "v.amin(0, True)"],
    *["v.gather(1, L(3, 2, 2, 4, 4))", "v.var(0, keepdim=True)", "v.norm(dim=0)", "F.gelu(v)"],
    *["t.stack([v, w], 2)", "t.stack([v, w], 4)", "v[L(2, 2, 3).t()]", "v[[0, 1], :, [1, 2]]"],
    *["v[M(2, 3)]", "F.embedding(L(4, 2, 3).t(), v[0, 0])", "v.argmax(0)", "v.any(0)", "2 ** v"],
    *[
        "F.scaled_dot_product_attention(v[0], w[0], w[0])",
        "F.silu(v)",
        "v.std(1)",
        "v.min(0).values",
    ],
    *[
        "t.cat([v[:, :, None]] * 2)",
        "t.cat([v[0], w[0]])",
        "v.mean(0)",
        "t.outer(v[0, 0, 0], w[0, 0, 0])",
    ],
    *[
        "F.cross_entropy(v, L(3, 2, 4, 4), reduction='none')",
        "F.nll_loss(v, L(3, 2, 4, 4), reduction='none')",
    ],
]

SHARING = [
    *RESULTS,
    *[f"z = {result}; out = z, z.reshape(-1), z.is_contiguous()" for result in RESULTS[:7]],
    *each("z = v.#; z.detach().zero_(); out = v * 1", "reshape(2,-1) flatten(2) contiguous()"),
    "z = v.permute(0, 2, 3, 1).reshape(-1, 3); v.detach().zero_(); out = z",
    "z = v.permute(0, 2, 3, 1).contiguous(); v.detach().zero_(); out = z",
    "z = v.detach().requires_grad_(); (z * w.detach()).sum().backward(); out = z.grad",
    "z = R(2, 3, 4, 4).detach(); z.grad = v.detach(); v.detach().mul_(2); out = z.grad",
    *each(
        "z = #([v.detach(), v.detach()[1].flatten(1), v.detach()[:, 1:]]); z[0].mul_(2); out = z",
        "copy.deepcopy save",
    ),
    *each(
        "out = #([t.nn.Parameter(v.detach(), False), v.detach()]); out[0].mul_(2)",
        "copy.deepcopy save",
    ),
    *each(
        "z = t.from_numpy(n[1:, ::2]); out = #([z, z[1]]); out[0].fill_(1)", "copy.deepcopy save"
    ),
    "out = pickle.loads(pickle.dumps([v.detach(), v.detach()[1]])); out[0].mul_(2)",
    "out = t.as_tensor(n); n[0] = 1",
]

# What PyTorch does in these, ampkit lacks. It must not fall back on something else unseen.
REFUSED = [
    *each("x #= y; out = x", "// % ^"),
    *each("x #= n; out = x", "+ *"),
    *each("x # n", "+ * /"),
    "n / x",
    *each("x.long() # s", "& |"),
    "a.view(dt)",
    *each(f"z = {IMAGES}; z.#.zero_(); out = z", "view(2,-1) reshape(-1) flatten(1)"),
    f"z = {IMAGES}; out = z.view(2, -1); z.zero_()",
]

GROUPS = {
    "elementwise": ELEMENTWISE,
    "in place": IN_PLACE,
    "indexing": INDEXING,
    "shapes": SHAPES,
    "creation": CREATION,
    "sums": SUMS,
    "sharing": SHARING,
    "refused": REFUSED,
}

LAYOUTS = [
    *["R(2, 3, 4, 4)", "R(2, 4, 4, 3).permute(0, 3, 1, 2)", "R(2, 4, 3, 4).transpose(1, 2)"],
    *["R(2, 3, 4, 4).transpose(2, 3)", "R(2, 3, 4, 8)[..., ::2]", "R(3, 1, 4).expand(2, 3, 4, 4)"],
    *[
        "R(2, 4, 4, 5).permute(0, 3, 1, 2)[:, 2:]",
        "F.conv2d(R(2, 4, 4, 4), R(3, 4, 1, 1).detach() / 2)",
    ],
    *["F.conv2d(R(2, 4, 4, 4), R(5, 4, 1, 1).detach() / 2)[:, 2:]"],
    *["F.conv2d(R(2, 4, 3, 4), R(4, 4, 1, 1).detach() / 2).permute(0, 2, 3, 1)"],
]

INDICES = [
    *["0", "-1", "3", "np.int64(1)", "t.tensor(1)", "np.array(1)", "True", "t.tensor(False)"],
    *["None", "...", "()", "S[1:]", "S[::2]", "S[::-1]", "S[5:]", "S[t.tensor(1):]", "1.0"],
    *["S[1, 2]", "S[1, 2, 0]", "S[..., 1]", "S[:, None, 1:3]", "S[1, ..., None]", "S[0, 0, 0, 0]"],
    *["[2, 0]", "[-1]", "[]", "[3]", "range(2)", "np.array([2, 0], np.int32)", "[0.0]"],
    *["t.tensor([[2], [0]])", "[[0, 1], [2, 3]]", "[t.tensor(0), t.tensor(2)]", "[0, None]"],
    *["S[:, [3, 0]]", "S[..., [1]]", "S[:, (3, 0)]", "S[1:, [0, -1], 1]", "S[None, [1, 0]]"],
    *["S[[0, 2], [1, 3]]", "S[[0, 2], :, [1, 0]]", "S[:, [0, 2], [1, 0]]", "S[[0, 2], [1, 2, 3]]"],
    *["S[1, :, [1, 0]]", "S[[0, 2], 1, [1, 0]]", "S[[0, 2], None, [1, 3]]", "S[[0, 1], ..., 0]"],
    *["S[[[0], [2]], [1, 3]]", "S[[0, 2], [1, 3], [0, 1]]", "S[:, [0, 2], ..., [1, 0]]"],
    *["S[[0], [4]]", "S[[1], [-5]]", "np.array([1, 0, 1], np.uint8)"],
    *["M(3)", "M(3, 4)", "M(3, 4, 2)", "M(4)", "[True, False, True]", "np.array([True] * 3)"],
    *["S[:, M(4)]", "S[..., M(4, 2)]", "S[1, M(4, 2)]", "S[M(3), :, [1]]", "S[M(3, 4), 1]"],
    *["S[[1], M(4)]", "S[M(3), None]", "t.zeros(3, 4).bool()"],
]
