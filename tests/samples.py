"""A small source file in each language, with the outline that it should have.

An outline row is `FIRST-LAST QUALIFIED_NAME | SIGNATURE`.
"""

SAMPLES: dict[str, tuple[str, str]] = {
    "cart.py": (
        """\
LIMIT = 10
cart = None

@register(
    "cart",
)
class Cart(Base):  # the basket
    @property
    async def total(
        self,
        tax: int = 0,
    ) -> int:
        def add(a): return a
        return add(1)
        # not part of it

type Pair[T] = tuple[T, T]
""",
        """\
1-1 LIMIT | LIMIT = 10
4-14 Cart | class Cart(Base)
8-14 Cart.total | async def total(self, tax: int = 0) -> int
13-13 Cart.total.add | def add(a)
17-17 Pair | type Pair[T] = tuple[T, T]
""",
    ),
    "cart.js": (
        """\
const fs = require("fs");
export class Cart {
  #clear = () => {};
  static *items() {}
}
export const total = async (cart) => {
  const sum = 0;
  return items(cart);
};
Cart.prototype.add = function (item) {};
const hooks = { start() {}, stop: () => 1, size: 3 };
export default function () {}
""",
        """\
2-5 Cart | export class Cart
3-3 Cart.#clear | #clear = () =>
4-4 Cart.items | static *items()
6-9 total | export const total = async (cart) =>
10-10 Cart.add | Cart.prototype.add = function (item)
11-11 hooks | const hooks = { start() {}, stop: () => 1, size: 3 }
11-11 hooks.start | start()
11-11 hooks.stop | stop: () =>
12-12 default | export default function ()
""",
    ),
    "cart.ts": (
        """\
@Component({})
export class Cart<in out T> {
  @Input()
  @Other
  total(tax: number): number { return 1 }
}
export interface Map {
  <A>(a: A): Cart<A>
  <B>(b: B): Cart<B>
  size(): number
}
type Id = string
enum Colour { Red }
namespace Shop { export function open(): void {} }
""",
        """\
1-6 Cart | export class Cart<in out T>
3-5 Cart.total | total(tax: number): number
7-11 Map | export interface Map
10-10 Map.size | size(): number
12-12 Id | type Id = string
13-13 Colour | enum Colour
14-14 Shop | namespace Shop
14-14 Shop.open | export function open(): void
""",
    ),
    "cart.tsx": (
        "export const Cart = memo(() => <b>{total()}</b>);\nfunction Row({ id }: Props) {\n  return <i />;\n}\n",
        "1-1 Cart | export const Cart = memo(() => <b>{total()}</b>)\n2-4 Row | function Row({ id }: Props)\n",
    ),
    "cart.go": (
        """\
package shop

type Cart[T any] struct {
	items []T
}

const (
	Small = iota
	Large
)

func (c *Cart[T]) Total(tax int) (int, error) {
	var sum = 0
	return sum, nil
}

type Sizer interface {
	Size() int
}
""",
        """\
3-5 Cart | type Cart[T any] struct
8-8 Small | Small = iota
9-9 Large | Large
12-15 Cart.Total | func (c *Cart[T]) Total(tax int) (int, error)
17-19 Sizer | type Sizer interface
18-18 Sizer.Size | Size() int
""",
    ),
    "cart.rs": (
        """\
#[derive(Debug)]
// why
#[repr(C)]
pub struct Cart<T> { items: Vec<T> }

impl<T> fmt::Display for Cart<T> {
    #[inline]
    fn total(&self) -> u32 { 1 }
}
cfg_net! {
    pub fn connect() {}
}
macro_rules! twice { () => {} }
""",
        """\
1-4 Cart | pub struct Cart<T>
6-9 Cart | impl<T> fmt::Display for Cart<T>
7-8 Cart.total | fn total(&self) -> u32
11-11 connect | pub fn connect()
13-13 twice | macro_rules! twice { () => {} }
""",
    ),
    "cart.c": (
        """\
#define LIMIT 10
typedef struct cart {
	int size;
} cart_t;
enum colour { RED };
int total(struct cart *cart);
static const char * __init
name_of(struct cart __user *cart)
{
	int local = 1;
	for_each(item, cart) {
#ifdef A
		if (a) {
#else
		if (b) {
#endif
		}
	}
}
SYSCALL_DEFINE1(checkout, int, fd)
{
	return total(0);
}
static int sizes[] = { 1 };
""",
        """\
1-1 LIMIT | #define LIMIT 10
2-4 cart_t | typedef struct cart { ... } cart_t
2-4 cart | struct cart
5-5 colour | enum colour
5-5 colour.RED | RED
6-6 total | int total(struct cart *cart)
7-19 name_of | static const char * __init name_of(struct cart __user *cart)
20-23 checkout | SYSCALL_DEFINE1(checkout, int, fd)
24-24 sizes | static int sizes[] = { 1 }
""",
    ),
    "cart.h": (
        """\
namespace shop {
class SHOP_EXPORT Cart : public Base {
 public:
  Cart() : size_(0) {}
  int total() const;
  bool operator==(const Cart& other) LOCKS(mu) { return true; }
};
template <class T>
T& Cart::first(T fallback) {
  return fallback;
}
}
""",
        """\
1-12 shop | namespace shop
2-7 shop.Cart | class SHOP_EXPORT Cart : public Base
4-4 shop.Cart.Cart | Cart()
5-5 shop.Cart.total | int total() const
6-6 shop.Cart.operator== | bool operator==(const Cart& other)
8-11 shop.Cart.first | template <class T> T& Cart::first(T fallback)
""",
    ),
    "Cart.java": (
        """\
@Entity
public class Cart {
  static final int LIMIT = 10;
  Cart() {}
  @Override
  public int total(int tax) throws Oops {
    return 1;
  }
  record Item(int id) {}
}
""",
        """\
1-10 Cart | public class Cart
3-3 Cart.LIMIT | static final int LIMIT = 10
4-4 Cart.Cart | Cart()
5-8 Cart.total | public int total(int tax) throws Oops
9-9 Cart.Item | record Item(int id)
""",
    ),
    "Cart.cs": (
        """\
namespace Shop.Web {
  [Serializable]
  public class Cart {
    public int Size { get; set; }
    [Obsolete]
    public int Total(int tax) => 1;
  }
}
""",
        """\
1-8 Shop.Web | namespace Shop.Web
2-7 Shop.Web.Cart | public class Cart
4-4 Shop.Web.Cart.Size | public int Size
5-6 Shop.Web.Cart.Total | public int Total(int tax)
""",
    ),
    "cart.rb": (
        """\
module Shop
  class Cart < Base
    LIMIT = 10
    def empty?
    end
    def self.total(tax = 0)
      1
    end
  end
end
""",
        """\
1-10 Shop | module Shop
2-9 Shop.Cart | class Cart < Base
3-3 Shop.Cart.LIMIT | LIMIT = 10
4-5 Shop.Cart.empty? | def empty?
6-8 Shop.Cart.total | def self.total(tax = 0)
""",
    ),
    "cart.php": (
        """\
<p>html</p><?php
#[Entity]
final class Cart {
    const LIMIT = 10;
    #[Route("/")]
    public function total(int $tax): int {
        return 1;
    }
}
""",
        """\
2-9 Cart | final class Cart
4-4 Cart.LIMIT | const LIMIT = 10
5-8 Cart.total | public function total(int $tax): int
""",
    ),
    "cart.md": (
        "---\ntitle: x\n---\n# Cart\n\n```sh\n# no heading\n```\n\nIn C#\n-----\ntext\n\n### v1.2 ##\n\n# End",
        "4-14 Cart | # Cart\n10-14 Cart.In C# | ## In C#\n14-14 Cart.In C#.v1.2 | ### v1.2\n16-16 End | # End\n",
    ),
}
