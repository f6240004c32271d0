// Preloaded by tests, this answers Video4Linux's requests as a 512x600 camera at 50 frames a second
// would. Every frame is the file picture.yuyv.

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace {

constexpr unsigned kWidth = 512;
constexpr unsigned kHeight = 600;
constexpr unsigned kFrameBytes = kWidth * kHeight * 2;
constexpr unsigned kBuffers = 4;
constexpr long kPeriodUs = 20'000;

int Refuse() {
  errno = EINVAL;
  return -1;
}

// Swaps the device for the file, so that mapping a buffer maps the picture.
int Describe(int device, v4l2_capability& capability) {
  const int picture = open("picture.yuyv", O_RDWR);
  dup2(picture, device);
  close(picture);
  capability = {.capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
  return 0;
}

int Capture(v4l2_buffer& buffer) {
  static long frame = 0;
  usleep(kPeriodUs);
  const long time_us = ++frame * kPeriodUs;
  buffer.index = frame % kBuffers;
  buffer.bytesused = kFrameBytes;
  buffer.timestamp = {time_us / 1'000'000, time_us % 1'000'000};
  return 0;
}

}  // namespace

extern "C" int ioctl(int device, unsigned long request, void* argument) {
  if (_IOC_TYPE(request) != 'V') return syscall(SYS_ioctl, device, request, argument);
  switch (static_cast<unsigned>(request)) {
    case VIDIOC_QUERYCAP:
      return Describe(device, *static_cast<v4l2_capability*>(argument));
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
      static_cast<v4l2_format*>(argument)->fmt.pix = {kWidth, kHeight, V4L2_PIX_FMT_YUYV};
      return 0;
    case VIDIOC_G_PARM:
      static_cast<v4l2_streamparm*>(argument)->parm.capture.timeperframe = {1, 50};
      return 0;
    case VIDIOC_G_STD:
      errno = ENODATA;
      return -1;
    case VIDIOC_ENUMSTD:
      return Refuse();
    case VIDIOC_REQBUFS:
      static_cast<v4l2_requestbuffers*>(argument)->count = kBuffers;
      return 0;
    case VIDIOC_QUERYBUF:
      static_cast<v4l2_buffer*>(argument)->length = kFrameBytes;
      return 0;
    case VIDIOC_DQBUF:
      return Capture(*static_cast<v4l2_buffer*>(argument));
    default:
      return 0;
  }
}
