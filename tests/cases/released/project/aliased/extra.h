#define EXTRA 3
