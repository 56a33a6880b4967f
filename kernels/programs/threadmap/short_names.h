// What other GPU languages have, and programs take for granted.
#pragma once

typedef unsigned char uchar;
