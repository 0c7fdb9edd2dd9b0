/* Built twice, with different names and the same size. */
#ifndef FUNCTION
#define FUNCTION plugin
#endif

void FUNCTION(void)
{
    for (volatile int i = 0; i < 1000000; i++)
        continue;
}
