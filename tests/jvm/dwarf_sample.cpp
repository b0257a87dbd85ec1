// Types in the shapes that HotSpot's have. Built as two units of one program, so that dwz finds
// something to share. The program prints where the compiler has put each member.
#include <cstddef>
#include <cstdio>

namespace space
{
namespace levels
{
enum Level : signed char {
    LOWEST = -1,
    HIGHEST = 14
};
} // namespace levels

struct Counter {
    volatile unsigned long _count;
};

class Base
{
  public:
    virtual ~Base();
    int _inherited;
};

struct Mixin {
    double _mixed_in;
};

template <typename T> struct List {
    T *_first;
    Counter _length;
};

class Sample : public Base, public Mixin
{
  public:
    struct Nested {
        short _small;
        bool _flag;
    };
    struct OutOfLine;
    typedef Nested Alias;

    static const int LIMIT = 70000;
    static Sample *_instance;

    List<Sample> _list;
    const Alias _nested = {};
    union {
        long _either;
        char _or[3];
    };
    struct {
        char _padding;
        float _inner;
    } _unnamed;
    unsigned _low : 9;
    int _high : 5;
    levels::Level _level;
    int _grid[2][300];
    OutOfLine *_far;
    void (*_callback)(int);
};

struct Sample::OutOfLine {
    char _tag;
    long _payload;
};
} // namespace space

#ifdef SECOND_UNIT
namespace
{
struct Twice {
    char _one;
};
} // namespace

space::Base::~Base() = default;
space::Sample *space::Sample::_instance;
space::List<int> other_instance;
space::Sample::OutOfLine second_far;

void *second_unit()
{
    static Twice twice;
    static space::Sample sample;
    sample._far = &second_far;
    return sample._inherited ? (void *)&twice : (void *)&sample;
}
#else
namespace
{
struct Twice {
    long _one, _two;
};
} // namespace

#define SHOW(member) \
    printf("%s %td %zu\n", #member, (const volatile char *)&sample.member - (char *)&sample, \
           sizeof sample.member)

int main()
{
    static space::Sample sample;
    static space::Sample::OutOfLine far;
    static Twice twice;
    sample._far = &far;
    SHOW(_inherited);
    SHOW(_mixed_in);
    SHOW(_list);
    SHOW(_list._first);
    SHOW(_list._length._count);
    SHOW(_nested._small);
    SHOW(_nested._flag);
    SHOW(_either);
    SHOW(_or);
    SHOW(_unnamed._inner);
    SHOW(_level);
    SHOW(_grid);
    SHOW(_far);
    SHOW(_callback);
    printf("sizeof 0 %zu\n", sizeof sample);
    return (int)twice._one;
}
#endif
